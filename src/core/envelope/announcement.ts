import { version } from '../../../package.json';

/** Each feature, with the words for it in an error. */
export const FEATURES = {
  versions: 'changes to a project',
  tasks: 'tasks',
  get: 'requests for files',
  compact: 'compact uploads',
};
export type Feature = keyof typeof FEATURES;

/** What this side says of itself in each hello and ack. */
export const ANNOUNCEMENT = { version, features: Object.keys(FEATURES) };
