import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { available } from '../../../../e2e/support/needs';
import { diagnose } from '../../api/doctor';
import { createEngine } from '../../create-engine';
import { startEngine } from '../../testing/sides';
import { put, putProgram } from '../../transport/testing/scratch';
import { installService, serviceStatus, uninstallService } from './service';

const kernel = vi.hoisted(() => ({ release: '6.8.0-generic' }));
vi.mock('node:os', async (original) => {
  const os = await original<typeof import('node:os')>();
  return { ...os, release: () => kernel.release, userInfo: vi.fn(os.userInfo) };
});

const ODD = String.raw`o'b "q" \ $HOME %h <&> 한`;

/** Stand-ins that keep their state in files. They are alone on the PATH, so no real service is ever touched. */
const TOOLS = {
  systemctl: `case $2 in restart) : >running ;; disable) /bin/rm running ;; is-active) [ -e running ] ;; esac`,
  loginctl: `case $2 in enable-linger) : >lingers ;; show-user) [ -e lingers ] && echo yes ;; esac`,
  // As the real one, it still has a job for a moment after `bootout`, and can't load it again until then.
  launchctl: `case $1 in
    bootstrap) [ ! -e running ] && : >running ;;
    bootout) [ -e running ] && : >leaving ;;
    print) [ -e running ] || exit 113; printf '\\tpid = 7\\n'; [ ! -e leaving ] || /bin/rm leaving running ;;
  esac`,
};

async function computer(tools: Partial<typeof TOOLS> = {}) {
  const side = await startEngine('codex', 'laptop');
  const { root } = side;
  const bin = path.join(root, 'bin');
  const script = put(path.join(root, ODD, 'waybill.cjs'), '');
  for (const [name, body] of Object.entries({ ...TOOLS, ...tools })) {
    putProgram(path.join(bin, name), `cd "$HOME"; echo ${name} "$@" >>calls\n${body}`);
  }
  const env = { ...side.engine.env, HOME: root, PATH: `${bin}:/${ODD}`, WAYBILL_CLI: script };
  const calls = () => readFileSync(path.join(root, 'calls'), 'utf8');
  return { root, bin, script, env, calls, engine: createEngine(env) };
}

test('Windows is told what to use in its place', async () => {
  const { engine } = await startEngine('codex', 'laptop');
  await expect(installService(engine, 'win32')).rejects.toThrow(/start at login/);
});

describe.skipIf(!available('posix'))('the service', () => {
  test.runIf(process.platform === 'linux').each([
    [undefined, true],
    ['[wsl2]\nvmIdleTimeout=-1\n', true],
    ['[general]\n# instanceIdleTimeout=-1\n[wsl2]\ninstanceIdleTimeout=-1\n', true],
    ['\uFEFF[General]\r\n\r\ninstanceIdleTimeout = -1\r\n', false],
  ])('under WSL with %j in .wslconfig, `status` and `doctor` warn that it will stop: %s', async (config, warns) => {
    const { engine, root, bin } = await computer();
    kernel.release = '6.6.87-microsoft-standard-WSL2';
    onTestFinished(() => void (kernel.release = '6.8.0-generic'));
    putProgram(path.join(bin, 'powershell.exe'), 'echo C:');
    putProgram(path.join(bin, 'wslpath'), `echo ${root}`);
    if (config) put(path.join(root, '.wslconfig'), config);
    await installService(engine);
    const problems = [(await serviceStatus(engine)).problem, ...(await diagnose(engine)).problems];
    expect(problems.filter((problem) => problem?.code === 'service-ends-with-wsl')).toHaveLength(warns ? 2 : 0);
  });

  test.each(['linux', 'darwin'] as const)('on %s is installed, reinstalled and removed', async (platform) => {
    const { engine, root } = await computer();
    const state = async () => (await serviceStatus(engine, platform)).state;
    expect(await state()).toBe('absent');
    const { file, problem } = await installService(engine, platform);
    expect([await state(), problem]).toEqual(['running', undefined]);
    await installService(engine, platform);
    expect(await state()).toBe('running');
    rmSync(path.join(root, 'running'));
    expect(await state()).toBe('stopped');

    await installService(engine, platform);
    await uninstallService(engine, platform);
    await uninstallService(engine, platform);
    expect([await state(), existsSync(file), existsSync(path.join(root, 'running'))]).toEqual(['absent', false, false]);
  });

  test('is enabled, and outlives logout', async () => {
    const { engine, calls } = await computer();
    const { file } = await installService(engine, 'linux');
    expect(calls()).toContain(`enable-linger ${userInfo().username}\n`);
    expect(calls()).toContain(`systemctl --user enable ${file}\n`);
  });

  test('is installed at the first try under `su`, with another user’s variables and a manager that is slow to start', async () => {
    const { env } = await computer({
      systemctl: `[ "$XDG_RUNTIME_DIR$DBUS_SESSION_BUS_ADDRESS" = /run/user/${userInfo().uid} ] || exit 1
        [ -e listens ] || { : >listens; exit 1; }
        ${TOOLS.systemctl}`,
    });
    const another = { XDG_RUNTIME_DIR: '/run/user/77', DBUS_SESSION_BUS_ADDRESS: 'unix:path=/run/user/77/bus' };
    const engine = createEngine({ ...env, ...another });
    await installService(engine, 'linux');
    expect((await serviceStatus(engine, 'linux')).state).toBe('running');
  });

  test('gives the command to run when there is no manager, and it may not start one', async () => {
    const { engine } = await computer({ systemctl: 'exit 1', loginctl: 'exit 1' });
    await expect(installService(engine, 'linux')).rejects.toThrow(`sudo loginctl enable-linger ${userInfo().username}`);
  });

  test('ends for good, and without failing, once Waybill is uninstalled', async () => {
    const { engine, script } = await computer();
    const unit = readFileSync((await installService(engine, 'linux')).file, 'utf8');
    const launch = /^ExecStart=\/bin\/sh -c '(.*?)' sh /m.exec(unit)?.[1]?.replaceAll('$$', '$') ?? '';
    const start = () => spawnSync('/bin/sh', ['-c', launch, 'sh', process.execPath, script], { encoding: 'utf8' });
    expect(start().status).toBe(0);
    rmSync(script);
    const { status, stdout } = start();
    expect(stdout).toContain('waybill.cjs is gone.');
    expect(unit).toContain(`RestartPreventExitStatus=${String(status)}\nSuccessExitStatus=${String(status)}\n`);
  });

  test('gives the command to run when lingering is refused', async () => {
    const { engine } = await computer({ loginctl: 'echo Access denied >&2; exit 1' });
    const { state, problem } = await installService(engine, 'linux');
    expect([state, problem?.fix]).toEqual(['running', `Run \`sudo loginctl enable-linger ${userInfo().username}\`.`]);
  });

  test('leaves nothing behind where there is no systemd', async () => {
    const { engine, bin } = await computer();
    rmSync(bin, { recursive: true });
    await expect(installService(engine, 'linux')).rejects.toThrow(/systemctl is not installed.*`waybill watch`/);
    expect((await serviceStatus(engine, 'linux')).state).toBe('absent');
  });

  test('of one home is not that of another, and needs `init` first', async () => {
    const { engine, env, root } = await computer();
    await installService(engine, 'linux');
    const other = createEngine({ ...env, WAYBILL_HOME: path.join(root, 'other') });
    await expect(installService(other, 'linux')).rejects.toThrow(/waybill init/);
    expect((await serviceStatus(other, 'linux')).state).toBe('absent');
  });

  test('escapes each `$` in the way that systemd 239 knows, and only where systemd would expand it', async () => {
    const { engine } = await computer();
    const unit = readFileSync((await installService(engine, 'linux')).file, 'utf8');
    const [start = ''] = /^ExecStart=\/.*/m.exec(unit) ?? [];
    expect(start).toContain(' $$HOME ');
    expect(start.replaceAll('$$', '')).not.toContain('$');
    expect(unit).toMatch(/^Environment=.* \$HOME /m);
  });

  test('has launchd write the events, which `watch` prints on standard output, to the log that it names', async () => {
    const { engine, root } = await computer();
    const { file, logs } = await installService(engine, 'darwin');
    const log = logs.replace('tail ~', root);
    for (const stream of ['Out', 'Error'])
      expect(readFileSync(file, 'utf8')).toContain(`<key>Standard${stream}Path</key><string>${log}</string>`);
  });

  test('keeps an odd path as text in launchd’s property list', async () => {
    const { engine, root } = await computer();
    const { file } = await installService(engine, 'darwin');
    expect(readFileSync(file, 'utf8')).toContain(
      String.raw`<string>${root}/o'b "q" \ $HOME %h &#60;&#38;&#62; 한/waybill.cjs</string><string>watch</string>`,
    );
  });

  test.skipIf(!available('packaging'))('has a unit that systemd accepts, and reads odd paths back from', async () => {
    const { engine, env, root, script } = await computer();
    const { file } = await installService(engine, 'linux');
    const verify = (level: string) =>
      spawnSync('systemd-analyze', ['--user', 'verify', file], {
        env: { PATH: process.env.PATH, HOME: root, XDG_RUNTIME_DIR: root, SYSTEMD_LOG_LEVEL: level },
        encoding: 'utf8',
      });
    expect(verify('warning')).toMatchObject({ status: 0, stderr: '' });
    const { stdout: parsed } = verify('debug');
    expect(parsed).toContain(`Environment: PATH=${env.PATH}\n`);
    expect(parsed).toContain(` "${script.replaceAll('$', () => '$$').replace(/["\\$]/g, '\\$&')}" watch\n`);
  });
});

test('a user with no name, as in a container, is told that no service is installed', async () => {
  const { engine } = await startEngine('hermes', 'server');
  const noName = () => {
    throw new Error('uv_os_get_passwd returned ENOENT');
  };
  await vi.mocked(userInfo).withImplementation(noName, async () => {
    expect(await serviceStatus(engine, 'linux')).toMatchObject({ state: 'absent' });
  });
});
