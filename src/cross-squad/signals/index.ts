export { acknowledge, type Acknowledgement } from './acknowledge.js';
export { readInbox, readOutbox, type SentSignal } from './read.js';
export { type RelayReport, relaySignals } from './relay.js';
export { type Draft, type SendReport, sendSignal } from './send.js';
export { type TeamStatus, teamStatuses } from './status.js';
export { findTeam, lookUp, readTeamDirectory, type SignalTeam, type TeamDirectory } from './teams.js';
export { type Signal, SIGNAL_TYPES, type SignalType } from './types.js';
export { watchInbox } from './watch.js';
