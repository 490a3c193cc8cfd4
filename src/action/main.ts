// Users run dist/action/main.js by its path, so it stays here.
import '../entrypoints/action/main.js';
