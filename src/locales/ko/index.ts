import { agentWork } from './agents';
import { changes, copy } from './changes';
import { conversations } from './conversations';
import { desktop } from './desktop';
import { direct } from './direct';
import { menu } from './menu';
import { plain } from './plain';
import { problem } from './problems';
import { reason, signature } from './reasons';
import { sending } from './sending';
import { setup } from './setup';
import { shares } from './shares';
import { transfers } from './transfers';
import { viewer } from './viewer';

export const ko = {
  ...desktop,
  ...setup,
  ...transfers,
  ...conversations,
  ...sending,
  ...agentWork,
  ...viewer,
  ...shares,
  ...menu,
  changes,
  copy,
  plain,
  direct,
  reason,
  signature,
  problem,
};
