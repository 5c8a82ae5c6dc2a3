import { seededRandom } from '../../../src/core/envelope/testing/mutate';

const MiB = 2 ** 20;

/** How much of each fault `npm test` and `npm run stress` apply. */
const SIZES = {
  kills: { short: 32, full: 500 },
  housekeepingKills: { short: 6, full: 60 },
  aimedKills: { short: 6, full: 60 },
  envelopes: { short: 60, full: 1000 },
  fullDisks: { short: 6, full: 60 },
  uploadBytes: { short: 12 * MiB, full: 64 * MiB },
  powerCuts: { short: 8, full: 80 },
  sequences: { short: 200, full: 10_000 },
  keptBack: { short: 5, full: 100 },
  taskSequences: { short: 3, full: 300 },
  mutations: { short: 2000, full: 100_000 },
};

const scale = process.env.STRESS_SIZE === 'full' ? 'full' : 'short';
export const seed = Number(process.env.STRESS_SEED ?? 1);

export const sizeOf = (fault: keyof typeof SIZES) => SIZES[fault][scale];

/** A scenario's own run of numbers, so that it makes the same choices alone as among the others. */
export function dice() {
  process.stdout.write(`STRESS_SEED=${seed} (${scale})\n`);
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  return { random, below, pick: <T>(choices: readonly T[]) => choices[below(choices.length)] as T };
}
export type Dice = ReturnType<typeof dice>;

export const report = (scenario: string, figures: object) =>
  process.stdout.write(`${scenario}: ${JSON.stringify(figures)}\n`);

export const tally = (names: string[]) =>
  Object.fromEntries([...new Set(names)].sort().map((name) => [name, names.filter((each) => each === name).length]));
