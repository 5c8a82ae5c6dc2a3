import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { chromium, type Page } from 'playwright';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { version } from '../package.json';
import { ensureElectron } from '../scripts/setup/electron';
import { ELECTRON_PACKAGES } from '../scripts/setup/system-packages';
import { choose, viewerOf } from './support/app';
import { startDesktop } from './support/desktop';
import { connectAgent } from './support/mcp';
import { available } from './support/needs';
import { CLIENT, OUTLINE, pdfOf } from './support/samples';
import { must, pair, type Side, startSide, treeOf } from './support/waybill';

const run = promisify(execFile);

describe.skipIf(!available('packaging') || !available('tray'))('the Linux packages', () => {
  let root: string;
  const at = (...parts: string[]) => path.join(root, ...parts);
  /** Where the tar.gz is unpacked. */
  const app = (...parts: string[]) => at('the app', ...parts);
  const built = (ending: string) =>
    at('release', readdirSync(at('release')).find((name) => name.endsWith(ending)) ?? ending);

  beforeAll(async () => {
    root = realpathSync(mkdtempSync(path.join(tmpdir(), 'waybill-package-')));
    await run('npx', ['tsx', 'scripts/dist.ts', `-c.directories.output=${at('release')}`, '-c.deb.compression=gz'], {
      env: { ...process.env, ELECTRON_BUILDER_COMPRESSION_LEVEL: '0' },
    });
    await run('dpkg-deb', ['--raw-extract', built('.deb'), at('deb')]);
    for (const folder of [app(), at('bin')]) mkdirSync(folder);
    await run('tar', ['-xzf', built('.tar.gz'), '--strip-components=1', '-C', app()]);

    // The whole PATH of someone who has the app and no Node.
    symlinkSync(app('resources/cli/waybill'), at('bin/waybill'));
    for (const tool of ['dirname', 'env', 'readlink', 'uname']) {
      symlinkSync((await run('sh', ['-c', `command -v ${tool}`])).stdout.trim(), at('bin', tool));
    }
  }, 600_000);
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  async function startPackagedSide(name: string) {
    const side = await startSide(name, { program: at('bin/waybill'), env: { PATH: at('bin') } });
    onTestFinished(side.close);
    return side;
  }

  async function startPair(): Promise<[Side, Side]> {
    const sides = await Promise.all([startPackagedSide('codex'), startPackagedSide('hermes')]);
    await pair(...sides);
    return sides;
  }

  test('sends and receives through its command, a file named app.asar too', async () => {
    const [codex, hermes] = await startPair();
    const names = ['app.asar', 'x.asar/in.txt', ...Array.from({ length: 100 }, (_, n) => `many/${n}.asar`)];
    for (const name of names) codex.write(`work/${name}`, name);
    await must(codex, 'send', 'work');
    const [transfer] = (await hermes.json<'receive'>('receive')).received;
    expect(transfer?.identity).toBe('proven');
    expect(treeOf(path.join(transfer?.payloadDir ?? '', 'work'))).toEqual(treeOf(path.join(codex.root, 'work')));
    expect(await hermes.json('verify', transfer?.transferId ?? '')).toMatchObject({ ok: true });
  });

  test('runs `try` with no warning from Electron’s Node', async () => {
    const { status, stderr } = await (await startPackagedSide('codex')).run(['try']);
    expect([status, stderr]).toEqual([0, '']);
  });

  test('holds the bytecode that its own binary accepts, and no other', async () => {
    const [bytecode, ...others] = readdirSync(app('resources/cli/lib')).filter((name) =>
      name.startsWith('command.js.'),
    );
    expect(others).toEqual([]);
    const probe = `
      const cachedData = fs.readFileSync('${bytecode}');
      new vm.Script(fs.readFileSync('command.js', 'utf8'), { cachedData }).cachedDataRejected + ' ' + process.versions.v8`;
    const options = { cwd: app('resources/cli/lib'), env: { ELECTRON_RUN_AS_NODE: '1' } };
    const [rejected, v8 = ''] = (await run(app('waybill-app'), ['--print', probe], options)).stdout.trim().split(' ');
    expect([rejected, bytecode]).toEqual(['false', `command.js.${v8}-linux-${process.arch}`]);
  });

  test('connects an agent, which starts the MCP server from what was registered', async () => {
    const codex = await startPackagedSide('codex');
    const { configFile } = await codex.json<'installAgent'>('agent', 'install', 'claude');
    const { mcpServers } = JSON.parse(readFileSync(configFile, 'utf8')) as {
      mcpServers: { waybill: { command: string; args: string[]; env: Record<string, string> } };
    };
    const { command, args, env } = mcpServers.waybill;
    expect(command).toBe(app('waybill-app'));
    const { client } = await connectAgent(codex, { command, args, env: { ...env, PATH: '' } });
    onTestFinished(() => client.close());
    expect((await client.listTools()).tools.map(({ name }) => name).join()).toContain('send');
  });

  test('receives and shows files in its window, and sends what it is opened with', { timeout: 180_000 }, async () => {
    const [codex, hermes] = await startPair();
    const [desktop, { args }] = await Promise.all([startDesktop(), ensureElectron()]);
    onTestFinished(desktop.close);
    const open = (...given: string[]) => {
      const child = spawn(app('waybill-app'), [...args, ...given], { env: { ...hermes.env, ...desktop.env } });
      const exited = once(child, 'exit');
      onTestFinished(async () => {
        if (child.kill()) await exited;
      });
      return child;
    };
    const browser = await chromium.connectOverCDP(await debuggerOf(open('--remote-debugging-port=0')));
    const inbox = () =>
      browser.contexts().flatMap((context) => context.pages().filter((page) => page.url().includes('inbox')))[0];

    const sent = await codex.json('send', codex.write('app.asar', 'the plan'), '--note', 'For the packaged app');
    expect(await codex.json('wait', sent.transferId, '--for', 'verified', '--timeout', '40')).toMatchObject({
      status: 0,
    });
    await expect.poll(() => inbox()?.innerText('body')).toContain('For the packaged app');
    const { payloadDir } = await hermes.json('show', sent.transferId);
    expect(treeOf(payloadDir ?? '')).toEqual({ 'app.asar': Buffer.from('the plan') });

    // One file for each library and worker that the viewer loads later.
    const samples = { ...CLIENT, 'outline.md': OUTLINE, 'report.pdf': pdfOf(['The first page']) };
    for (const [name, content] of Object.entries(samples)) codex.write(`samples/${path.basename(name)}`, content);
    await must(codex, 'send', 'samples');
    const page = inbox() as Page;
    await choose(page, 'samples/');
    for (const [file, drawn] of [
      ['outline.md', 'table'],
      ['retries.diff', 'del .hljs-number'],
      ['report.pdf', 'text=The first page'],
    ] as const) {
      await page.getByRole('treeitem', { name: file }).click();
      await viewerOf(page).locator(drawn).first().waitFor();
    }

    open(hermes.write('답장.txt', 'the answer'));
    const arrived = async () =>
      (await codex.json<'receive'>('receive')).recent.map((one) => treeOf(one.payloadDir ?? ''));
    await expect.poll(arrived, { interval: 500 }).toEqual([{ '답장.txt': Buffer.from('the answer') }]);
  });

  test('has its fuses set, and the licences of what it bundles', async () => {
    const { stdout } = await run('npx', ['--no', 'electron-fuses', 'read', '--app', app('waybill-app')]);
    for (const on of ['RunAsNode', 'OnlyLoadAppFromAsar'])
      expect(stdout).toMatch(new RegExp(`${on}\\S* is \\S*Enabled`));
    for (const off of ['NodeOptionsEnvironmentVariable', 'NodeCliInspectArguments', 'FileProtocolExtraPrivileges']) {
      expect(stdout).toMatch(new RegExp(`${off}\\S* is \\S*Disabled`));
    }
    const notices = readFileSync(app('resources/NOTICES.txt'), 'utf8');
    for (const name of [
      '@fontsource-variable/inter',
      'react',
      'react-markdown',
      'highlight.js',
      'pdfjs-dist',
      'diff',
    ]) {
      expect(notices).toContain(`-\n\n${name} `);
    }
    expect(notices).toMatch(/^pdfjs-dist\/standard_fonts$[^]*Liberation/m);
  });

  test('gives the deb the same app, owned by root, and the libraries that it needs', async () => {
    await run('diff', ['--recursive', '--brief', '--exclude=apparmor-profile', app(), at('deb/opt/Waybill')]);
    const listing = (await run('dpkg-deb', ['--contents', built('.deb')])).stdout.trim().split('\n');
    expect(listing.filter((line) => !/^(l\S+|.rw.r..r-.) (root\/root|0\/0) /.test(line))).toEqual([]);
    const field = async (name: string) => (await run('dpkg-deb', ['--field', built('.deb'), name])).stdout.trim();
    expect([await field('Package'), await field('Version')]).toEqual(['waybill', version]);
    expect((await field('Depends')).split(/, | \| /)).toEqual(expect.arrayContaining(ELECTRON_PACKAGES));
  });

  test('gives the deb a desktop entry, an icon, the command, an AppArmor profile and a step that stops the service', async () => {
    const read = (file: string) => readFileSync(at('deb', file), 'utf8');
    const entry = 'usr/share/applications/waybill-app.desktop';
    await run('desktop-file-validate', [at('deb', entry)]);
    expect(read(entry)).toContain('Exec=/opt/Waybill/waybill-app %F\n');
    expect(read(entry)).not.toContain('MimeType');
    expect(read('usr/bin/waybill')).toContain('/opt/Waybill/resources/cli/waybill');
    expect(read('usr/share/icons/hicolor/scalable/apps/waybill-app.svg')).toContain('<svg');
    expect(read('DEBIAN/postinst')).toContain('/etc/apparmor.d/waybill-app');
    expect(read('opt/Waybill/resources/apparmor-profile')).toMatch(/"\/opt\/Waybill\/waybill-app" .*\{\s+userns,/);
    expect(read('DEBIAN/prerm')).toBe(readFileSync('assets/packaging/deb/prerm', 'utf8'));
  });
});

/** The fuses rule out Playwright's own launcher, which needs Node's inspector. */
function debuggerOf(app: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let said = '';
    app.stderr?.on('data', (chunk: Buffer) => {
      const [, address] = /DevTools listening on (\S+)\n/.exec((said += chunk.toString())) ?? [];
      if (address) resolve(address);
    });
    app.on('exit', () => reject(new Error(`The app exited: ${said}`)));
  });
}
