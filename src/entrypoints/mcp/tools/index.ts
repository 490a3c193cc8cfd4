import { board, next, route } from './backlog.js';
import { claim, claims, release } from './claims.js';
import { ask, requestsCancel, requestsList, requestsShow, requestsWait } from './requests.js';
import { scan } from './scan.js';
import { signalAck, signalInbox, signalOutbox, signalRelay, signalSend, signalStatus } from './signals.js';
import { read, search, squads } from './squads.js';
import type { Tool } from './tool.js';
import { who } from './who.js';

export const TOOLS: readonly Tool[] = [
  who,
  scan,
  next,
  claim,
  release,
  claims,
  board,
  route,
  squads,
  search,
  read,
  ask,
  requestsList,
  requestsShow,
  requestsWait,
  requestsCancel,
  signalSend,
  signalInbox,
  signalOutbox,
  signalAck,
  signalRelay,
  signalStatus,
];
