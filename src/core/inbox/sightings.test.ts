import { existsSync } from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { startEngine } from '../testing/sides';
import { noteAnnounced } from './sightings';

async function openDownloads() {
  const side = await startEngine('codex', 'desk');
  const announce = (name: string, bytes?: number, startedAt = Date.now() - 1000) =>
    noteAnnounced(side.engine.store(), [{ name, bytes, startedAt }]);
  const put = (name: string, content: string | Buffer) => side.write(path.join('Downloads', name), content);
  const shown = async () => (await side.receive()).plain.map(({ name }) => name);
  return { ...side, announce, put, shown };
}

afterEach(() => void vi.useRealTimers());

describe('a file in Downloads', () => {
  it('is shown only if Tailscale announced that name and size at that time', async () => {
    const { announce, put, shown } = await openDownloads();
    put('earlier.jpg', 'web');
    announce('earlier.jpg', 3, Date.now() + 1000);
    for (const name of ['photo.jpg', 'other-size.jpg', 'desk-to-codex--00000000-0000-4000-8000-000000000000.zip'])
      announce(name, 3);
    put('photo (1).jpg', 'pic');
    put('other-size.jpg', 'from the web');
    put('unannounced.jpg', 'web');
    expect(await shown()).toEqual(['photo (1).jpg']);
    put('photo (2).jpg', 'web');
    expect(await shown(), 'one announcement stands for one file').toHaveLength(1);
  });

  it('is shown if it was moved there long after its sighting, while nothing was watching', async () => {
    const { announce, put, shown } = await openDownloads();
    vi.setSystemTime(Date.now() - 3 * 3_600_000);
    for (const name of ['photo.jpg', 'never-came.jpg']) announce(name, 3);
    vi.useRealTimers();
    put('photo.jpg', 'pic');
    expect(await shown()).toEqual(['photo.jpg']);
    put('never-came.jpg', 'web');
    expect(await shown(), 'a scan that finds no file forgets the sighting').toEqual(['photo.jpg']);
  });

  it('is shown if its upload was resumed, or had no stated size', async () => {
    const { announce, put, shown } = await openDownloads();
    announce('video.mp4', 10);
    announce('piped.txt');
    put('video.mp4', Buffer.alloc(200_000));
    put('piped.txt', 'text');
    expect((await shown()).sort()).toEqual(['piped.txt', 'video.mp4']);
  });

  it('is copied when taken in, and a later one of its name and size is shown in turn', async () => {
    const { announce, put, shown, call } = await openDownloads();
    announce('photo.jpg', 3);
    const first = put('photo.jpg', 'one');
    expect((await call('takePlain', { locations: [first] })).transfers).toMatchObject([{ roots: ['photo.jpg'] }]);
    expect([await shown(), existsSync(first)]).toEqual([[], true]);
    announce('photo.jpg', 3, Date.now());
    put('photo (1).jpg', 'two');
    expect(await shown()).toEqual(['photo (1).jpg']);
    await expect(call('takePlain', { locations: [first] })).rejects.toMatchObject({ code: 'plain-gone' });
  });

  it('that was dismissed, or is past the limit, is left by `collectPlain` and keeps no other out', async () => {
    const { announce, put, call, receive } = await openDownloads();
    const contents = { 'left.jpg': 'no', 'small.jpg': 'ok', 'huge.mov': 'x'.repeat(200) };
    const [left = ''] = Object.entries(contents).map(([name, content]) => {
      announce(name, content.length);
      return put(name, content);
    });
    await call('dismissPlain', { locations: [left] });
    await call('configure', { collectPlain: true, maxUnpackedBytes: 100 });
    const { received, problems, plain } = await receive();
    expect([received, problems]).toMatchObject([[{ roots: ['small.jpg'] }], [{ code: 'too-large' }]]);
    expect(plain.map(({ name }) => name).sort()).toEqual(['huge.mov', 'left.jpg']);
  });

  it('shares a transfer with those that came with it, and with no later one', async () => {
    const { announce, put, call } = await openDownloads();
    vi.setSystemTime(Date.now() - 60_000);
    for (const name of ['a.jpg', 'b.jpg']) announce(name, 5);
    vi.useRealTimers();
    announce('c.jpg', 5);
    for (const name of ['a.jpg', 'b.jpg', 'c.jpg']) put(name, name);
    const { received } = await call('receive', { plain: true });
    expect(received.map(({ roots }) => roots.sort())).toEqual([['a.jpg', 'b.jpg'], ['c.jpg']]);
  });
});
