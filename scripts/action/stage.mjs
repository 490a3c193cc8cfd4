// Copies the sources to the build folder, with no development tools but Node's types. `npm ci` then installs only that
// part of the lockfile. Building in a copy also leaves a checkout alone when a workflow says `uses: ./`.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_INPUTS, root } from './inputs.mjs';

const folder = process.env.TOWER_BUILD;
for (const path of BUILD_INPUTS) cpSync(join(root, path), join(folder, path), { recursive: true });

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
manifest.devDependencies = { '@types/node': manifest.devDependencies['@types/node'] };
writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
