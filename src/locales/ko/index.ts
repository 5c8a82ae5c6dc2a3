import { agentWork } from './agents';
import { changes } from './changes';
import { desktop } from './desktop';
import { direct } from './direct';
import { plain } from './plain';
import { problem } from './problems';
import { reason } from './reasons';
import { setup } from './setup';
import { transfers } from './transfers';

export const ko = { ...desktop, ...setup, ...transfers, ...agentWork, changes, plain, direct, reason, problem };
