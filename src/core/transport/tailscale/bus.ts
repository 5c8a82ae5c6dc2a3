import * as z from 'zod';

// An older daemon ignores the bits it doesn't know, and sends whole network maps instead.
const INITIAL_STATE = 1 << 1;
const NO_PRIVATE_KEYS = 1 << 4;
const PEER_CHANGES = 1 << 12;
const NO_NET_MAP = 1 << 13;
export const BUS_PATH = `watch-ipn-bus?mask=${INITIAL_STATE | NO_PRIVATE_KEYS | PEER_CHANGES | NO_NET_MAP}`;

const RUNNING = 6;
const Nodes = z.array(z.object({ StableID: z.string(), Online: z.boolean().nullish() })).nullish();
const IncomingFile = z.object({
  Name: z.string().catch(''),
  Started: z.string().catch(''),
  // Not `Received`, which Tailscale 1.102 leaves at 0.
  DeclaredSize: z.number().catch(-1),
  FinalPath: z.string().catch(''),
  Done: z.boolean().catch(false),
});
const OutgoingFile = z.object({
  /** As in a URL. */
  Name: z.string().catch(''),
  PeerID: z.string().catch(''),
  Sent: z.number().catch(0),
  Finished: z.boolean().catch(false),
});

/** One line of the daemon's bus, which tells of whatever changes. */
export const Notice = z.object({
  State: z.number().nullish(),
  FilesWaiting: z.object({}).nullish(),
  IncomingFiles: z.array(IncomingFile).nullish(),
  OutgoingFiles: z.array(OutgoingFile).nullish(),
  PeersChanged: Nodes,
  NetMap: z.object({ Peers: Nodes }).nullish(),
});
export type Notice = z.infer<typeof Notice>;

/** A file that Tailscale says has come whole. It doesn't say from whom. */
export interface AnnouncedFile {
  /** As it was sent. If that name was taken, the file got another: `name (1).jpg`. */
  name: string;
  /** What crossed the network in this attempt, so less than the file's size if it was resumed. The sender may not say. */
  bytes?: number;
  startedAt: number;
  /** Where the daemon put it, if it says. The Windows and Mac apps may move it from there to Downloads. */
  path?: string;
}

/** Called when a scan may find something new: on connecting, and when a file has arrived or a peer has come online. */
export type NewsListener = (arrived: AnnouncedFile[]) => void;

const announcement = ({ Name, DeclaredSize, Started, FinalPath }: z.infer<typeof IncomingFile>): AnnouncedFile => ({
  name: Name,
  bytes: DeclaredSize < 0 ? undefined : DeclaredSize,
  startedAt: Date.parse(Started) || Date.now(),
  path: FinalPath || undefined,
});

/** Picks the news out of one connection's notices. */
export function newsIn(onNews: NewsListener): (notice: Notice) => void {
  const online = new Map<string, boolean>();
  let isFirst = true;
  // A finished file may be in several notices, as others progress.
  let announced: string[] = [];

  return ({ State, FilesWaiting, IncomingFiles, PeersChanged, NetMap }) => {
    const peers = PeersChanged ?? NetMap?.Peers ?? [];
    const peerCame = peers.some(({ StableID, Online }) => Online && !online.get(StableID));
    for (const { StableID, Online } of peers) online.set(StableID, Boolean(Online));

    const done = IncomingFiles?.filter(({ Done }) => Done);
    const arrived = done?.filter((file) => !announced.includes(JSON.stringify(file))) ?? [];
    announced = done?.map((file) => JSON.stringify(file)) ?? announced;
    // While anyone's file waits, every notice says FilesWaiting, those about our own uploads too.
    // Taken alone it would have each attempt prompt the next.
    const fileCame = done && (done.length > 0 || FilesWaiting);

    if (isFirst || peerCame || fileCame || State === RUNNING) {
      onNews(arrived.map(announcement));
    }
    isFirst = false;
  };
}
