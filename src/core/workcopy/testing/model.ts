import assert from 'node:assert/strict';

/*
 * Three sides that use one project at random, and the checks on what comes of it. Every edit writes a word that no other
 * does, so the model needs no ancestry of its own: it only tracks which words each side's history has held.
 */

export type Files = Record<string, string>;
export type Choice = 'mine' | 'theirs' | 'mirror';

export type Fate = 'lose' | 'cancel' | 'quarantine' | 'ignore';

export interface Applying {
  conflicts: string[];
  held: string[];
  /** The text of what it displaced and kept. */
  kept: string[];
  isNew: boolean;
}

/** One side's folder. `Letter` is a transfer on its way. */
export interface Player<Letter> {
  files(): Files;
  write(path: string, text: string | undefined): void;
  /** No letter if nothing has changed. */
  send(
    to: number,
    how: { whole?: boolean; reply?: boolean; exclude?: string },
  ): Promise<{ letter?: Letter; leftOut: string[] }>;
  /** Undefined if it can't be used, since its start is gone at both ends. With `asAgent` it holds `AGENTS.md`. */
  apply(letter: Letter, choice: Choice, asAgent: boolean): Promise<Applying | undefined>;
  /** Says whether it added to the heads. */
  decline(letter: Letter): Promise<boolean>;
  /** Says whether the heads went back too. */
  undo(letter: Letter): Promise<boolean>;
  /** What may befall a transfer in place of being applied. */
  drop(letter: Letter, fate: Fate): Promise<void>;
  upkeep(what: 'copy' | 'move' | 'prune'): Promise<void>;
}

export const HELD_PATH = 'AGENTS.md';
const PATHS = ['a', 'b', 'lib/c', 'lib/d', HELD_PATH];
const SLOTS = 3;
const COMMON = [
  'edit',
  'edit',
  'edit',
  'edit',
  'send',
  'send',
  'send',
  'send',
  'apply',
  'apply',
  'apply',
  'apply',
] as const;
const RARE = [
  ...(['remove', 'rename', 'whole', 'reply', 'lose', 'cancel', 'quarantine', 'ignore', 'prune', 'move'] as const),
  ...(['hold', 'exclude', 'undo', 'decline', 'mirror', 'copy'] as const),
];
/** After these an older file may rightly come back, since someone has chosen it. */
const CHOOSES_OLDER = new Set<string>(['hold', 'exclude', 'undo', 'decline', 'mirror', 'copy']);

/** Mulberry32. */
export function randomFrom(seed: number) {
  let state = seed;
  const below = (count: number) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) % count;
  };
  return { below, pick: <T>(items: readonly T[]) => items[below(items.length)] as T };
}

const wordsIn = (texts: string[]) => new Set(texts.flatMap((text) => text.match(/w\d+\b/g) ?? []));
const isUnder = (path: string, roots: string[]) => roots.some((root) => `${path}/`.startsWith(`${root}/`));

interface Side<Letter> {
  player: Player<Letter>;
  /** The words of every version in its history. */
  known: Set<string>;
  /** The words that it has written over. */
  replaced: Set<string>;
  undos: { letter: Letter; known: Set<string> }[];
}

interface Post<Letter> {
  letter: Letter;
  to: Side<Letter>;
  files: Files;
  known: Set<string>;
}

export class Model<Letter> {
  readonly log: string[] = [];
  private readonly sides: Side<Letter>[];
  private readonly random: ReturnType<typeof randomFrom>;
  private readonly mail: Post<Letter>[] = [];
  private words = 0;
  private mayGoBack = false;

  constructor(
    players: Player<Letter>[],
    private readonly seed: number,
    private readonly counts: Record<string, number>,
  ) {
    this.sides = players.map((player) => ({ player, known: new Set(), replaced: new Set(), undos: [] }));
    this.random = randomFrom(seed);
  }

  async run(steps: number): Promise<void> {
    const { pick, below } = this.random;
    // Each sequence has its own mix, so that rare actions meet each other in some and are absent from others.
    const actions = [...COMMON, ...RARE.filter(() => below(2) === 0)];
    try {
      const [first, ...others] = this.sides as [Side<Letter>, ...Side<Letter>[]];
      first.player.write('README', `project ${this.seed}\n`);
      for (const path of PATHS) this.edit(first, path);
      for (const side of others) await this.handOver(first, side, true);
      for (let step = 0; step < steps; step++) await this.act(pick(actions), pick(this.sides), pick(PATHS));
      await this.settle();
    } catch (error) {
      throw new Error(`Seed ${this.seed} failed after:\n${this.log.join('\n')}`, { cause: error });
    }
  }

  private note(what: string, side: Side<Letter>, more: unknown = ''): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.log.push(`${this.sides.indexOf(side)} ${what} ${JSON.stringify(more)}`);
  }

  private async act(action: (typeof COMMON | typeof RARE)[number], side: Side<Letter>, path: string): Promise<void> {
    const { pick, below } = this.random;
    const { player } = side;
    this.mayGoBack ||= CHOOSES_OLDER.has(action);
    const other = pick(this.sides.filter((one) => one !== side));
    switch (action) {
      case 'edit':
        this.edit(side, path);
        return;
      case 'remove':
      case 'rename': {
        const files = player.files();
        const to = PATHS.find((one) => !(one in files)) ?? `moved/${++this.words}`;
        if (action === 'rename' && path in files) player.write(to, files[path]);
        player.write(path, undefined);
        this.note(action, side, [path, to]);
        return;
      }
      case 'send':
      case 'whole':
      case 'reply':
      case 'exclude': {
        const whole = action === 'whole' || (action === 'reply' && below(2) === 0);
        const exclude = action === 'exclude' ? path : undefined;
        const { post } = await this.send(side, other, { whole, reply: action === 'reply', exclude });
        if (post) this.mail.push(post);
        return;
      }
      case 'undo':
        return this.undo(side);
      case 'copy':
      case 'move':
      case 'prune':
        this.note(action, side);
        if (action === 'copy') Object.assign(side, { known: new Set(), undos: [] });
        return player.upkeep(action);
      default:
        return this.takePost(action);
    }
  }

  private async takePost(action: 'apply' | 'hold' | 'mirror' | 'decline' | Fate): Promise<void> {
    const { pick, below } = this.random;
    const [post] = this.mail.splice(below(this.mail.length || 1), 1);
    if (!post) return;
    if (action === 'apply' || action === 'hold') return this.apply(post, pick(['mine', 'theirs']), action === 'hold');
    if (action === 'mirror') return this.apply(post, action, false);
    this.note(action, post.to, post.files);
    if (action !== 'decline') return post.to.player.drop(post.letter, action);
    const before = post.to.player.files();
    if (await post.to.player.decline(post.letter)) this.learn(post);
    assert.deepEqual(post.to.player.files(), before);
  }

  /** A file's slots have fixed lines between them, so edits to different slots merge. */
  private edit(side: Side<Letter>, path: string): void {
    const fresh = () => Array.from({ length: SLOTS }, () => `w${++this.words}`);
    const slots = side.player.files()[path]?.match(/w\d+/g) ?? fresh();
    const at = this.random.below(SLOTS);
    side.replaced.add(slots[at] ?? '');
    slots[at] = `w${++this.words}`;
    side.player.write(path, slots.map((word, slot) => `slot ${slot}\n${word}\nend ${slot}\n`).join(''));
    this.note('edit', side, [path, slots]);
  }

  private async send(from: Side<Letter>, to: Side<Letter>, how: Parameters<Player<Letter>['send']>[1]) {
    const { letter, leftOut } = await from.player.send(this.sides.indexOf(to), how);
    const files = Object.fromEntries(Object.entries(from.player.files()).filter(([path]) => !isUnder(path, leftOut)));
    this.note(letter === undefined ? 'unchanged' : 'send', from, { to: this.sides.indexOf(to), ...how, leftOut });
    if (letter === undefined) return { leftOut };
    from.known = new Set([...from.known, ...wordsIn(Object.values(files))]);
    return { leftOut, post: { letter, to, files, known: from.known } };
  }

  private learn({ to, letter, known }: Post<Letter>, replaces = false): void {
    to.undos.push({ letter, known: to.known });
    to.known = new Set([...(replaces ? [] : to.known), ...known]);
  }

  private async apply(post: Post<Letter>, choice: Choice, asAgent: boolean): Promise<void> {
    const { to } = post;
    const before = to.player.files();
    const result = await to.player.apply(post.letter, choice, asAgent);
    const after = to.player.files();
    this.note(result ? 'apply' : 'unusable', to, { choice, asAgent, theirs: post.files, ...result });
    if (!result) {
      assert.deepEqual(after, before);
      return;
    }
    const { conflicts, held, kept, isNew } = result;
    const were = wordsIn(Object.values(before));
    const are = wordsIn(Object.values(after));
    if (conflicts.length > 0) this.counts.conflict = (this.counts.conflict ?? 0) + 1;
    if (held.length > 0) this.counts.held = (this.counts.held ?? 0) + 1;
    this.mayGoBack ||= conflicts.length > 0;

    const safe = new Set([...post.known, ...wordsIn(kept), ...(choice === 'mirror' ? to.known : [])]);
    for (const word of were) assert.ok(are.has(word) || safe.has(word), `our edit ${word} was dropped unasked`);
    const due = Object.entries(post.files).filter(([path]) => !isUnder(path, held) && !conflicts.includes(path));
    for (const word of wordsIn(due.map(([, text]) => text)))
      assert.ok(are.has(word) || to.known.has(word), `their edit ${word} was dropped unasked`);
    for (const word of this.mayGoBack ? [] : are)
      assert.ok(were.has(word) || !to.replaced.has(word), `the older ${word} came back`);
    for (const path of held) assert.equal(after[path], before[path], `${path} was held, but changed`);
    if (isNew) this.learn(post, choice === 'mirror');
  }

  private async undo(side: Side<Letter>): Promise<void> {
    const last = side.undos.pop();
    if (!last) return;
    const isRewound = await side.player.undo(last.letter);
    this.note(isRewound ? 'undo' : 'undoAsEdit', side);
    if (isRewound) side.known = last.known;
  }

  private async handOver(from: Side<Letter>, to: Side<Letter>, whole: boolean) {
    const { post, leftOut } = await this.send(from, to, { whole });
    if (post) await this.apply(post, this.random.pick(['mine', 'theirs']), false);
    return leftOut;
  }

  /** What is still on its way is lost. Whole sends make up for that, and then changes must bring the copies together. */
  private async settle(): Promise<void> {
    for (const { to, letter } of this.mail.splice(0)) await to.player.drop(letter, 'cancel');
    const next = (side: Side<Letter>) => this.sides[(this.sides.indexOf(side) + 1) % this.sides.length] ?? side;
    const leftOut: string[] = [];
    for (const whole of [true, false, false]) {
      leftOut.length = 0;
      for (const side of this.sides) leftOut.push(...(await this.handOver(side, next(side), whole)));
    }
    const [first, ...others] = this.sides.map(({ player }) =>
      Object.fromEntries(Object.entries(player.files()).filter(([path]) => !isUnder(path, leftOut))),
    );
    for (const files of others) assert.deepEqual(files, first, 'the settled copies differ');
  }
}
