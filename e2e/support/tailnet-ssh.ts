import { spawn } from 'node:child_process';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureOpenSsh } from '../../scripts/setup/openssh';
import { waitUntil } from './lifetime';
import { runInside, sealed } from './namespace';
import type { TailnetNode } from './tailnet';

/** Runs `sshd` on a node with a TUN device, until the tailnet closes. `rsh` is for `rsync -e`, and logs in to `host`. */
export async function startSshd(node: TailnetNode): Promise<{ rsh: string; host: string }> {
  const prefix = await ensureOpenSsh();
  const folder = join(dirname(node.socket), 'ssh');
  const file = (name: string) => join(folder, name);
  await mkdir(folder);
  for (const key of ['host', 'client']) {
    await runInside(node, join(prefix, 'bin/ssh-keygen'), '-q', '-t', 'ed25519', '-N', '', '-f', file(key));
  }
  await writeFile(file('known_hosts'), `${node.address} ${await readFile(file('host.pub'), 'utf8')}`);
  // The server's own accounts, so that root's home is a scratch folder.
  await writeFile(file('passwd'), `root::0:0::${folder}:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n`);

  const serverOptions = [
    `HostKey=${file('host')}`,
    `AuthorizedKeysFile=${file('client.pub')}`,
    `SshdSessionPath=${join(prefix, 'libexec/sshd-session')}`,
    `SshdAuthPath=${join(prefix, 'libexec/sshd-auth')}`,
    'Subsystem=sftp internal-sftp',
    'PasswordAuthentication=no',
    'StrictModes=no',
    'PidFile=none',
  ];
  const prepare = `mount --bind ${file('passwd')} /etc/passwd && mount -t tmpfs tmpfs /var && mkdir /var/empty`;
  const sshd = [join(prefix, 'bin/sshd'), '-D', '-f', '/dev/null', ...serverOptions.map((option) => `-o${option}`)];
  const [program, ...args] = node.command(sealed(['sh', '-c', `${prepare} && exec "$@"`, 'sshd', ...sshd]));
  spawn(program, args, { stdio: 'ignore' });

  const clientOptions = ['-F', '/dev/null', '-i', file('client'), `-oUserKnownHostsFile=${file('known_hosts')}`];
  const ssh = [join(prefix, 'bin/ssh'), ...clientOptions, '-oBatchMode=yes', '-oIdentitiesOnly=yes'];
  const host = `root@${node.address}`;
  await waitUntil('sshd answers', async () => Boolean(await runInside(node, ...ssh, host, 'echo ready')));
  return { rsh: ssh.join(' '), host };
}
