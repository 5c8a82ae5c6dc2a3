import type { Command } from 'commander';
import type { PeerView } from '../../core/peers/overview';
import type { ArrivalRule } from '../../core/settings/schema';
import { misuse } from '../../core/system/errors';
import { counted } from '../../core/text/format';
import { nameOf, onOrOff, repeated } from '../arguments';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import type { Session } from '../session';

const placeOf = ({ node, folder }: PeerView) => (folder ? `on ${node}, through ${folder}` : `on ${node}`);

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

function greetingText(peer: PeerView): string {
  if (peer.via === 'plain')
    return `${peer.name} is a plain peer on ${peer.node}. It gets files under their own names, and confirms nothing.`;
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

function ruleOf(
  command: string[],
  { codex, prompt, reply, off }: { codex?: boolean; prompt?: string; reply?: boolean; off?: boolean },
): ArrivalRule | null {
  if ([codex, off, command.length > 0].filter(Boolean).length !== 1)
    throw misuse('bad-usage', 'Give one of `--codex`, `--off` or `-- COMMAND`.');
  if (prompt !== undefined && !codex) throw misuse('bad-usage', '`--prompt` goes with `--codex`.');
  if (reply && off) throw misuse('bad-usage', '`--reply` cannot go with `--off`.');
  if (off) return null;
  return codex ? { action: 'codex', prompt, reply } : { action: 'command', command, reply };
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
    .option('--alias <alias>', 'another word for it (repeatable)', repeated)
    .action(
      async (
        name: string,
        { alias, node, folder, plain }: { node?: string; folder?: string; plain?: boolean; alias?: string[] },
      ) => {
        greeted(await session.call('addPeer', { name, node, folder, plain, aliases: alias }));
      },
    );

  peer
    .command('list', { isDefault: true })
    .description('list the peers and the pairing requests')
    .action(async () => {
      const list = await session.call('peers', {});
      const peers = table(list.peers.map(peerRow)) || 'No peers yet. Add one with `waybill peer add NAME --node NODE`.';
      session.print(
        list,
        lines(`This side is ${list.self.name} on ${list.self.node}.`, peers, ...list.requests.map(problemText)),
      );
    });

  peer
    .command('pair <name>')
    .description('say hello again and trust the key that answers, after a reinstall')
    .option('--node <node>', 'its new Tailscale name')
    .action(async (name: string, { node }: { node?: string }) =>
      greeted(await session.call('pairPeer', { name, node })),
    );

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

  peer
    .command('on-arrival <name>')
    .argument('[cmd...]', 'a program and its arguments, after --')
    .description('hand each proven transfer from a peer to Codex, or to your command as JSON on stdin')
    .option('--codex', 'hand it to Codex')
    .option('--prompt <text>', 'what to ask Codex')
    .option('--reply', "send Codex's answer, or the command's output, back as a reply")
    .option('--off', 'do nothing on arrival')
    .addHelpText('after', '\nExample:\n  waybill peer on-arrival codex -- hermes chat --oneshot -Q --query-file -')
    .action(async (name: string, command: string[], options: Parameters<typeof ruleOf>[1]) => {
      changed(await session.call('updatePeer', { name, onArrival: ruleOf(command, options) }));
    });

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
