// Apart from the code that reads these files, which is too slow to load before every edit.
import { DOCUMENTED_TEAM_FILE, TEAM_FILE } from '../squad/team.js';

export const CONFIG_FILE = '.github/squad-tower.yml';
export const SETTINGS_FILES: readonly string[] = [TEAM_FILE, DOCUMENTED_TEAM_FILE, CONFIG_FILE];
