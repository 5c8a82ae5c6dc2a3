import { misuse, notYet, refused, type WaybillError } from '../../system/errors';
import { printableLine } from '../../text/printable';

/** The system that Tailscale runs on, which under WSL may be Windows. */
type System = 'linux' | 'macos' | 'windows';

export const tailscaleMissing = () =>
  notYet('tailscale-missing', 'Tailscale is not installed.', {
    fix: 'Install it from https://tailscale.com/download and log in.',
  });

const STOPPED = {
  absent: ['Tailscale is not running.', 'Start it.'],
  silent: ['Tailscale does not answer.', 'Restart it.'],
  down: ['Tailscale is disconnected.', 'Connect with `tailscale up`.'],
  starting: ['Tailscale is not connected yet.', 'Wait a moment, and check the network if it stays that way.'],
} as const;

export const tailscaleStopped = (state: keyof typeof STOPPED) =>
  notYet('tailscale-stopped', STOPPED[state][0], { fix: STOPPED[state][1], params: { state } });

const HOW_TO_START = {
  linux: 'Start it with `sudo systemctl start tailscaled`.',
  macos: 'Open the Tailscale app.',
  windows: 'Open Tailscale from the Start menu. If that fails, start the Tailscale service under Services.',
};

export const notRunning = (system: System) =>
  notYet('tailscale-stopped', STOPPED.absent[0], { fix: HOW_TO_START[system], params: { state: 'absent' } });

export const namedSocketDead = (socket: string) =>
  notYet('tailscale-stopped', `Tailscale is not running at ${socket}.`, {
    fix: 'Start that daemon, or unset WAYBILL_TAILSCALE_SOCKET.',
    params: { state: 'absent', socket },
  });

const KEEP_KEY = "For a server, disable key expiry under Machines in Tailscale's admin console.";

const LOGGED_OUT = {
  NeedsLogin: ['Tailscale is logged out.', 'Log in with `tailscale up`.'],
  NeedsMachineAuth: [
    'This machine is waiting for approval to join the tailnet.',
    "Approve it under Machines in Tailscale's admin console.",
  ],
  Expired: ["This machine's Tailscale key has expired.", `Log in again with \`tailscale up\`. ${KEEP_KEY}`],
} as const;

export const tailscaleLoggedOut = (state: keyof typeof LOGGED_OUT) =>
  notYet('tailscale-logged-out', LOGGED_OUT[state][0], { fix: LOGGED_OUT[state][1], params: { state } });

const HOW_TO_GET_ACCESS = {
  linux: 'Run `sudo tailscale set --operator=$USER` once.',
  macos: 'Run Waybill as an administrator of this Mac, or as the user who runs Tailscale.',
  windows: 'Run Waybill as the Windows user who is logged in to Tailscale.',
};

export const notOperator = (system: System) =>
  misuse('not-operator', 'Tailscale does not let this user send or collect files.', { fix: HOW_TO_GET_ACCESS[system] });

const taildropOff = () =>
  misuse('taildrop-off', 'Taildrop is turned off for this tailnet.', {
    fix: "Turn on Send Files under Settings, General in Tailscale's admin console, or use `waybill peer add NAME --direct`.",
  });

export function unexpectedAnswer(answer: string): WaybillError {
  const detail = printableLine(answer.trim().slice(0, 200));
  return notYet('tailscale-failed', `Tailscale gave an unexpected answer: ${detail || 'nothing'}.`, {
    fix: 'If it keeps happening, restart or update Tailscale.',
    params: { detail },
  });
}

export const peerOffline = (node: string) =>
  notYet('peer-offline', `${node} is offline.`, { fix: 'Wake it, or connect its Tailscale.', params: { node } });

export const nodeExpired = (node: string) =>
  notYet('node-expired', `The Tailscale key of ${node} has expired.`, {
    fix: `Log in again there with \`tailscale up\`. ${KEEP_KEY}`,
    params: { node },
  });

/** Tailscale goes on listing a machine as online for some time after it has stopped answering. */
const whySilent = (node: string) =>
  `It may have just gone to sleep or lost its network, or a firewall may be in the way. Try \`tailscale ping ${node}\`.`;

export const peerSilent = (node: string) =>
  notYet('peer-unreachable', `${node} is listed as online, but its Taildrop does not answer.`, {
    fix: whySilent(node),
    params: { node, detail: '' },
  });

function peerUnreachable(node: string, answer: string): WaybillError {
  const detail = printableLine(answer.trim().slice(0, 200));
  return notYet('peer-unreachable', `${node} did not take the file${detail && ` (${detail})`}.`, {
    fix: /no space left|not enough space|disk quota/i.test(answer) ? 'Free some space there.' : whySilent(node),
    params: { node, detail },
  });
}

export const uploadStalled = (node: string, seconds: number) =>
  notYet('upload-stalled', `Nothing reached ${node} for ${seconds} s.`, {
    fix: `${whySilent(node)} The next attempt carries on from where this one stopped.`,
    params: { node, seconds: String(seconds) },
  });

const uploadBusy = (node: string) =>
  notYet('upload-busy', `${node} is still busy with an earlier attempt at this envelope.`, {
    fix: 'Try again in a minute.',
    params: { node },
  });

export const peerRefuses = (node: string) =>
  refused('peer-refuses', `${node} does not accept files over Taildrop.`, {
    fix: 'Turn Taildrop on there. On a NAS, give Tailscale a Taildrop folder.',
    params: { node },
  });

/** Tailscale's words for what is wrong on this side. The LocalAPI and the command use the same ones. */
const LOCAL_FAULTS: [RegExp, (system: System) => WaybillError][] = [
  [/access denied|already in use by/i, notOperator],
  [/file sharing not enabled/i, taildropOff],
  [/not connected to the tailnet/i, () => tailscaleStopped('down')],
  // The command opens with these words for any error of a daemon that it can see running, too.
  [/failed to connect to local tailscale(?!d \(which appears)/i, () => tailscaleStopped('absent')],
];

export const localFault = (answer: string, system: System) =>
  LOCAL_FAULTS.find(([words]) => words.test(answer))?.[1](system);

/** Why an upload failed, from an answer such as `403 Forbidden: Taildrop disabled`. */
export function uploadFault(node: string, answer: string, system: System): WaybillError {
  // Our own daemon's 403 always says "file access denied", so any other is the peer's.
  if (/^(403 |Access denied: )(?!.*file access denied)/m.test(answer)) return peerRefuses(node);
  return (
    localFault(answer, system) ?? (answer.includes('409 Conflict') ? uploadBusy(node) : peerUnreachable(node, answer))
  );
}

/** Why a dial failed, from an answer such as `502 Bad Gateway: dial failure: connection was refused`. */
export function dialFault(answer: string, system: System): Error {
  if (/dial failure: .*(no route to host|host is unreachable)/.test(answer))
    return Object.assign(new Error(answer), { code: 'EHOSTUNREACH' });
  // Windows may give its reason in the user's language, but it names the call, and only a refusal fails that early.
  if (/dial failure: .*(refused|connectex: )/.test(answer))
    return Object.assign(new Error(answer), { code: 'ECONNREFUSED' });
  return localFault(answer, system) ?? unexpectedAnswer(answer);
}
