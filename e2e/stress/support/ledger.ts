import path from 'node:path';
import { noise, prose } from '../../../src/core/compact/testing/streams';
import { sha256Of } from '../../../src/core/envelope/testing/build';
import type { Ran, Side } from '../../support/waybill';
import type { Dice } from './plan';

export interface Shape {
  files: number;
  /** The most that a file has. */
  bytes: number;
  /** Its files compress, and start as those of every earlier such cargo do, so they go as a stream with references. */
  repeats?: boolean;
}

/** `many` is past what the receiver syncs at once, the large ones leave while they are packed, and `huge` is hashed while it is copied. */
export const SHAPES = {
  memo: { files: 1, bytes: 2000 },
  folder: { files: 6, bytes: 50_000 },
  many: { files: 40, bytes: 3000 },
  large: { files: 2, bytes: 3 * 2 ** 20 },
  huge: { files: 1, bytes: 33 * 2 ** 20 },
  text: { files: 6, bytes: 50_000, repeats: true },
  largeText: { files: 2, bytes: 3 * 2 ** 20, repeats: true },
} satisfies Record<string, Shape>;

interface Consignment {
  /** Each file's hash, by the path that it must have on arrival. */
  digests: Record<string, string>;
  /** The sender said so. One that was cut off may be in the outbox all the same, and then it must arrive too. */
  accepted: boolean;
}

/** What one side was asked to send to another, known by note, and kept apart from anything that Waybill records. */
export function openLedger(from: Side, to: Side, dice: Dice) {
  const entries = new Map<string, Consignment>();
  let prepared = 0;

  function prepare({ files, bytes, repeats }: Shape = dice.pick(Object.values(SHAPES))) {
    const note = `cargo-${prepared++}`;
    const entry: Consignment = { digests: {}, accepted: false };
    for (let n = 0; n < files; n++) {
      const name = `${note}/${n % 3 ? `part-${n % 3}/` : ''}${n}.bin`;
      const size = bytes - dice.below(bytes / 2);
      const content = repeats ? Buffer.concat([prose(bytes / 2, n), prose(size - bytes / 2, name)]) : noise(size, name);
      from.write(name, content);
      entry.digests[name] = sha256Of(content);
    }
    entries.set(note, entry);
    return { note, entry, folder: path.join(from.root, note) };
  }

  /** Sends something new, with `run` if the command is to meet a fault. */
  async function send<R extends Ran>(run: (args: string[]) => Promise<R>, shape?: Shape) {
    const { note, entry, folder } = prepare(shape);
    const ran = await run(['send', folder, '--note', note]);
    entry.accepted = ran.stdout.includes('"transferId"');
    return { ...ran, note };
  }

  return {
    from,
    to,
    entries,
    prepare,
    send,
    sendCalmly: (shape?: Shape) => send((args) => from.run(['--json', ...args]), shape),
  };
}
export type Ledger = ReturnType<typeof openLedger>;
