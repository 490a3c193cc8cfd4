#!/usr/bin/env node
// Users run dist/cli/main.js by its path, so it stays here.
import '../entrypoints/cli/main.js';
