import { readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import samplePicture from '../../../assets/icons/sample.png';
import { invoke } from '../../core/api';
import { openTrialSide, sendDamaged } from '../../core/trial';
import type { Engine } from '../../core/engine';
import { explain } from '../../core/system/errors';

interface Trial {
  dir: string;
  ours: Engine;
  theirs: Engine;
}

const OURS = 'you';
const THEIRS = 'echo';
const SAMPLE_TEXT = 'Hello from echo.\n안녕하세요, echo입니다.\n\nDrop a file, and it comes back.\n';

export async function setUpTrial(dir: string): Promise<Trial> {
  return { dir, ours: await openTrialSide(dir, OURS, THEIRS), theirs: await openTrialSide(dir, THEIRS, OURS) };
}

/** The other side sends two samples once it is paired, and sends back whatever it receives. */
export function playPeer(trial: Trial): void {
  const report = (error: unknown) => trial.theirs.log(explain(error).message);
  trial.ours.bus.subscribe((event) => {
    if (event.type === 'paired') sendSamples(trial).catch(report);
  });
  trial.theirs.bus.subscribe((event) => {
    if (event.type !== 'transfer' || !event.events.some((entry) => entry.event === 'unpacked')) return;
    sendBack(trial.theirs, event.ref).catch(report);
  });
}

async function sendBack(engine: Engine, id: string) {
  const { payloadDir, fileCount, note } = await invoke(engine, 'read', { id });
  const paths = payloadDir && fileCount ? (await readdir(payloadDir)).map((name) => path.join(payloadDir, name)) : [];
  await invoke(engine, 'reply', { id, paths, note: note ?? undefined });
}

async function sendSamples({ dir, theirs }: Trial) {
  const write = async (name: string, content: string | Uint8Array) => {
    await writeFile(path.join(dir, name), content);
    return path.join(dir, name);
  };

  await sendDamaged(dir, theirs, await write('damaged.png', samplePicture));
  await invoke(theirs, 'send', {
    paths: [await write('picture.png', samplePicture), await write('hello.txt', SAMPLE_TEXT)],
  });
}
