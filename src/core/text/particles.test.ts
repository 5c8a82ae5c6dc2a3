import { expect, it } from 'vitest';
import { choosePeer } from '../peers/choose';
import type { Peer, Settings } from '../settings/schema';

const peer = (name: string, ...aliases: string[]): Peer => ({ id: name, name, node: 'desk', via: 'taildrop', aliases });
const settings = {
  peers: [peer('codex'), peer('hermes', '서버'), peer('laptop', '노트북'), peer('road', '서버로')],
} as Settings;

it.each([
  ['코덱스로', 'codex'],
  ['코덱스로'.normalize('NFD'), 'codex'],
  ['헤르메스한테', 'hermes'],
  ['헤르메스에게서', 'hermes'],
  ['Hermes가', 'hermes'],
  ['노트북으로', 'laptop'],
  ['서버에', 'hermes'],
  ['서버로', 'road'],
  ['서버로부터', 'hermes'],
])('takes %s for %s', (called, name) => {
  expect(choosePeer(settings, called).name).toBe(name);
});

it.each(['클로드한테', '로', '코덱스들'])('takes %s for no peer', (called) => {
  expect(() => choosePeer(settings, called)).toThrow('There is no peer called');
});
