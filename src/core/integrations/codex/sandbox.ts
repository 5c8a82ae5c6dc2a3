import { secretsDirOf } from '../../settings/places';
import { realPath } from '../../system/links';
import type { Work } from '../agents/adapter';

/* What the commands of a turn that nobody watches may read, write and reach. */

export const PROFILE = 'waybill-unattended';

export type Workspace = Pick<Work, 'scratch' | 'network'>;

/** Read-only unless it is a task. Only a permission profile can deny a read, and this one denies Waybill's key and tokens. */
export function profileFor(configDir: string, work: Workspace | undefined) {
  // All of /tmp is writable by default, where other programs keep their files and sockets.
  const writes = work && { ':tmpdir': 'read', ':slash_tmp': 'read', [work.scratch]: 'write' };
  const profile = {
    extends: work ? ':workspace' : ':read-only',
    filesystem: { ...writes, [realPath(secretsDirOf(configDir))]: 'deny' },
    network: { enabled: work?.network ?? false },
  };
  return { sandbox: undefined, config: { default_permissions: PROFILE, permissions: { [PROFILE]: profile } } };
}

/** The same limits with no denied read, for where a profile can't be used. */
export function modeFor(work: Workspace | undefined) {
  if (!work) return { sandbox: 'read-only', config: {} };
  const limits = {
    network_access: work.network,
    writable_roots: [work.scratch],
    exclude_slash_tmp: true,
    exclude_tmpdir_env_var: true,
  };
  return { sandbox: 'workspace-write', config: { sandbox_workspace_write: limits } };
}
