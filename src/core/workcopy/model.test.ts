import { expect, test } from 'vitest';
import { EnginePlayer, threeSides } from './testing/engine-player';
import { Model } from './testing/model';
import { PurePlayer, type Shared } from './testing/pure-player';

/* A long run: `PURE_RUNS=10000 ENGINE_RUNS=1000 TMPDIR=/dev/shm npx vitest run src/core/workcopy/model.test.ts` */
const SEED = Number(process.env.SEED ?? 1);
const PURE_RUNS = Number(process.env.PURE_RUNS ?? 300);
const ENGINE_RUNS = Number(process.env.ENGINE_RUNS ?? 3);
/** The engines are made afresh this often, and until then each project meets the history of those before it. */
const RUNS_A_STORE = 10;

test('the merge drops no edit unasked, and three copies end up equal', { timeout: PURE_RUNS * 200 }, async () => {
  const counts: Record<string, number> = {};
  for (let seed = SEED; seed < SEED + PURE_RUNS; seed++) {
    const shared: Shared = { parents: new Map(), bytes: new Map() };
    const players = [0, 1, 2].map(() => new PurePlayer(shared));
    await new Model(players, seed, counts).run(60);
  }
  const seen = ['conflict', 'held', 'undo', 'undoAsEdit', 'decline', 'copy', 'prune', 'rename'];
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(seen));
});

const firstSeeds = Array.from({ length: Math.ceil(ENGINE_RUNS / RUNS_A_STORE) }, (_, at) => SEED + at * RUNS_A_STORE);

test.for(firstSeeds)(
  'three engines drop no edit unasked and end up equal, whatever befalls their transfers (from seed %i)',
  { timeout: RUNS_A_STORE * 120_000 },
  async (first) => {
    const sides = await threeSides();
    const counts: Record<string, number> = {};
    for (let seed = first; seed < Math.min(first + RUNS_A_STORE, SEED + ENGINE_RUNS); seed++) {
      const players = sides.map((side) => new EnginePlayer(side, sides, `project-${seed}`));
      await new Model(players, seed, counts).run(30);
    }
    expect(counts.apply).toBeGreaterThan(counts.unusable ?? 0);
  },
);
