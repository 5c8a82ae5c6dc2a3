import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Input } from '../../core/api';
import type { PeerView } from '../../core/peers/overview';
import { counted, partyName } from '../../core/text/format';
import { printable } from '../../core/text/printable';
import { nameOf, onOrOff, repeated, wholeNumber } from '../arguments';
import { keyboardForQuestions } from '../keyboard';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { ruleText } from '../render/rule';
import type { Session } from '../session';
import { addRuleCommand } from './rules';

function placeOf({ via, node, folder, port }: PeerView): string {
  if (via === 'direct') return `on ${node}, by direct connection${port ? ` to port ${port}` : ''}`;
  return folder ? `on ${node}, through ${folder}` : `on ${node}`;
}

function peerRow(peer: PeerView): string[] {
  const { name, identity, pairing, online, aliases, isDefault, onArrival, autoReview } = peer;
  const extras = [
    isDefault && 'default',
    aliases.length > 0 && `also ${aliases.join(', ')}`,
    onArrival && `on arrival: ${onArrival.action}`,
    autoReview && 'auto-review',
  ];
  return [
    name,
    placeOf(peer),
    { done: identity, waiting: `${identity}, pairing`, none: 'plain files' }[pairing],
    online ? 'reachable' : 'unreachable',
    extras.filter(Boolean).join('; '),
  ];
}

const shownText = ({ name, node, shownFingerprint }: PeerView) =>
  shownFingerprint && `${node} shows a fingerprint that is not confirmed as ${name}'s:\n  ${shownFingerprint}`;

/** What is to be expected until both sides have pasted their lines and one is listening. */
const PART_OF_PAIRING = ['direct-unconfirmed', 'direct-closed', 'direct-refused', 'direct-blocked'];

function whoListensText({ node, problem }: PeerView): string {
  const keep = 'the app or `waybill watch` running';
  if (problem?.code === 'direct-blocked')
    return `Access rules or a firewall keep this side from ${node}, so ${node} must connect to it. Keep ${keep} here.`;
  if (problem?.code === 'direct-closed')
    return `Nothing listens on ${node} yet. Keep ${keep} there, or here if it can reach this side.`;
  if (!problem) return `Pairing completes when this side next collects, with ${keep} or on \`waybill receive\`.`;
  return `Keep ${keep} on a side that the other can reach. One is enough.`;
}

function pastingText({ name, node, fingerprint, toAddUs }: PeerView): string {
  if (toAddUs) {
    return lines(
      `Unless you have done so, run this on ${node}:\n\n  ${toAddUs}\n`,
      !fingerprint && 'It prints a line like that one, with its own fingerprint. Run that here.',
    );
  }
  return fingerprint
    ? 'There is nothing more to paste.'
    : `${node} has added this side. Read its fingerprint there with \`waybill peer list\`, then run \`waybill peer add ${name} --fingerprint FINGERPRINT\` here.`;
}

const WHEN_PAIRED = 'Once the two have connected, `waybill peer list` stops saying "pairing".';

function directGreetingText(peer: PeerView & { whyDirect?: string }): string {
  const { name, whyDirect, problem } = peer;
  const isInTheWay = problem && !(peer.pairing === 'waiting' && PART_OF_PAIRING.includes(problem.code));
  // A peer that is merely away still needs its line, but one that answers as someone else needs its fix first.
  const isMistaken = problem?.code === 'direct-wrong-key' || problem?.code === 'direct-misnamed';
  const steps = peer.pairing === 'done' ? 'It is paired.' : lines(pastingText(peer), whoListensText(peer), WHEN_PAIRED);
  return lines(
    `${name} is a peer ${placeOf(peer)}.`,
    whyDirect && `Taildrop can never reach it: ${whyDirect}`,
    isInTheWay && problemText(problem),
    !isMistaken && steps,
  );
}

/** In a terminal, lets the user pin the key that a direct peer's node shows. */
async function confirmFingerprint(session: Session, peer: PeerView): Promise<PeerView | undefined> {
  const { name, node, shownFingerprint: fingerprint } = peer;
  const input = fingerprint && !session.json && keyboardForQuestions();
  if (!input) return undefined;
  const terminal = createInterface({ input, output: process.stderr });
  const question = `${shownText(peer) ?? ''}\nDoes \`waybill peer list\` on ${node} show the same, digit for digit? [y/N] `;
  const answer = await terminal.question(printable(question), { signal: session.signal }).catch(() => '');
  terminal.close();
  return /^\s*y(es)?\s*$/i.test(answer) ? session.call('pairPeer', { name, fingerprint }) : undefined;
}

function greetingText(peer: PeerView): string {
  if (peer.via === 'plain')
    return `${partyName(peer)} is a plain peer. It gets files under their own names, and confirms nothing.`;
  if (peer.via === 'direct') return directGreetingText(peer);
  const collect = 'with the app, `waybill watch` or `waybill receive`';
  const next = peer.toAddUs
    ? `Next, run \`${peer.toAddUs}\` on that side. Pairing completes when both have collected, ${collect}.`
    : `Pairing completes when both sides have next collected, ${collect}.`;
  return lines(
    `${peer.name} is a peer ${placeOf(peer)}.`,
    peer.problem && `Our hello waits until it can be reached. ${problemText(peer.problem)}`,
    peer.pairing === 'waiting' ? next : 'It is paired.',
  );
}

export function addPeerCommands(program: Command, session: Session): void {
  const peer = program
    .command('peer')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .description('add, list and change the machines and agents you exchange files with');
  const greeted = (view: PeerView) => session.print(view, greetingText(view));
  const changed = (view: PeerView) => session.print(view, table([peerRow(view)]));

  peer
    .command('add')
    .description('add a peer and say hello, or accept its pairing request')
    .argument('<name>', 'the name that it chose with `waybill init`', nameOf)
    .option('--node <node>', 'its Tailscale name or address (default: the name, or the node of its request)')
    .option('--folder <dir>', 'deliver into this folder instead of over Taildrop')
    .option('--plain', 'it runs no Waybill: send it bare files (the default for a phone or tablet)')
    .option('--direct', 'connect to it directly (default: where Taildrop can never reach it)')
    .option('--fingerprint <fingerprint>', "a direct peer's, from `waybill peer list` there")
    .option('--port <port>', "a direct peer's `directPort`", wholeNumber)
    .option('--alias <alias>', 'another word for it (repeatable)', repeated)
    .action(async (name: string, { alias, ...place }: Omit<Input<'addPeer'>, 'name'> & { alias?: string[] }) => {
      const added = await session.call('addPeer', { ...place, name, aliases: alias });
      if (added.renamedFrom)
        process.stderr.write(
          `The peer that you added as ${added.renamedFrom} calls itself ${name}, and now has that name here.\n`,
        );
      const confirmed = added.fingerprint ? undefined : await confirmFingerprint(session, added);
      greeted(confirmed ? Object.assign(confirmed, { whyDirect: added.whyDirect }) : added);
    });

  peer
    .command('list', { isDefault: true })
    .description('list the peers and the pairing requests')
    .action(async () => {
      const list = await session.call('peers', {});
      const peers = table(list.peers.map(peerRow)) || 'No peers yet. Add one with `waybill peer add NAME --node NODE`.';
      session.print(
        list,
        lines(
          `This side is ${partyName(list.self)}.`,
          `Its fingerprint is ${list.self.fingerprint}`,
          peers,
          ...list.peers.map(ruleText),
          ...list.peers.map(shownText),
          ...list.requests.map(problemText),
        ),
      );
    });

  peer
    .command('pair <name>')
    .description('say hello again and trust the key that answers, after a reinstall')
    .option('--node <node>', 'its new Tailscale name')
    .option('--fingerprint <fingerprint>', "a direct peer's new one, from `waybill peer list` there")
    .action(async (name: string, given: { node?: string; fingerprint?: string }) => {
      const view = await session.call('pairPeer', { name, ...given });
      greeted((!given.fingerprint && (await confirmFingerprint(session, view))) || view);
    });

  peer
    .command('default <name>')
    .description('make a peer the one that sends go to without --to')
    .action(async (name: string) => changed(await session.call('updatePeer', { name, makeDefault: true })));

  peer
    .command('rename <name>')
    .description('use the name that the peer calls itself')
    .argument('<new-name>', '', nameOf)
    .action(async (name: string, rename: string) => changed(await session.call('updatePeer', { name, rename })));

  peer
    .command('alias <name> [aliases...]')
    .description("replace a peer's aliases")
    .action(async (name: string, aliases: string[]) => changed(await session.call('updatePeer', { name, aliases })));

  addRuleCommand(peer, session);

  peer
    .command('auto-review <name>')
    .description("let Codex answer a proven peer's requests for review")
    .argument('<on-or-off>', '', onOrOff)
    .action(async (name: string, autoReview: boolean) =>
      changed(await session.call('updatePeer', { name, autoReview })),
    );

  peer
    .command('ignore <name>')
    .description('drop a pairing request')
    .action(async (name: string) =>
      session.print(await session.call('ignoreRequest', { name }), `Dropped the request from ${name}.`),
    );

  peer
    .command('remove <name>')
    .description('stop trusting a peer, and cancel what is queued for it')
    .action(async (name: string) => {
      const result = await session.call('removePeer', { name });
      session.print(
        result,
        lines(
          `${result.removed} is no longer a peer.`,
          result.cancelled > 0 && `Cancelled ${counted(result.cancelled, 'queued send')}.`,
        ),
      );
    });
}
