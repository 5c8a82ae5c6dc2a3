import { agentWork } from './agents';
import { changes } from './changes';
import { desktop } from './desktop';
import { direct } from './direct';
import { menu } from './menu';
import { plain } from './plain';
import { problem } from './problems';
import { reason, signature } from './reasons';
import { setup } from './setup';
import { shares } from './shares';
import { transfers } from './transfers';
import { viewer } from './viewer';

export const ko = {
  ...desktop,
  ...setup,
  ...transfers,
  ...agentWork,
  ...viewer,
  ...shares,
  ...menu,
  changes,
  plain,
  direct,
  reason,
  signature,
  problem,
};
