import type { FileHandle } from 'node:fs/promises';

/** Where a peer takes delivery: in `folder` if it has one, otherwise at its Tailscale node. */
export interface Address {
  /** Nothing for a node that is only being tried. */
  peerId?: string | undefined;
  node: string;
  nodeId?: string | undefined;
  folder?: string | undefined;
}

export interface Upload {
  /** The envelope on this disk. */
  file: string;
  /** The name that it must have on the other side. */
  name: string;
  /** What the next attempt will have in common with this one, if not its name: each try of an ack has a new ID. */
  series?: string;
  /** For a file that is still being written. Its end must wait until it is whole; an abort before that must show nothing. */
  growing?: { handle: FileHandle; unpackedBytes: number; isWhole: () => boolean };
  signal?: AbortSignal | undefined;
  onProgress?: ((bytes: number) => void) | undefined;
}

/** An open way to one peer. */
export interface Route {
  /** The node as Tailscale knows it now. Its name differs from the address's after a rename. */
  node?: { node: string; nodeId: string };
  /** From this many bytes of files, it is quicker to `deliver` them as a `growing` file. Absent if that can't be done. */
  followsFromBytes?: number;
  /** Throws what would stop an upload, where opening the route has not shown that. It delivers nothing. */
  probe?: () => Promise<void>;
  /** Resolves once the other side has stored the bytes, which says nothing of whether Waybill has seen them. */
  deliver(upload: Upload): Promise<void>;
}

/** Carries envelopes out. Failures are `WaybillError`s: of kind `notYet` if trying again may help. */
export interface Transport {
  /** Fails at once, with no bytes sent, if the peer can't be reached now. */
  route(address: Address): Promise<Route>;
  /** Removes what an upload that was killed left at the other end, if that doesn't see to it itself. */
  abandon?(address: Address, name: string): Promise<void>;
}

/** A file waiting where it landed. */
export interface Arrival {
  name: string;
  size: number;
  /** Where it is, for people and receipts: a path, `taildrop:NAME` or `direct:NAME`. */
  location: string;
  /** Changes whenever the file does. Only a folder can tell. */
  stamp?: string;
  /** Whether it may still be being written: it has no ZIP end record and changed in the last minute. */
  isGrowing(): Promise<boolean>;
  /** Makes a private copy, not yet synced. False if the file vanished or changed meanwhile. Progress counts bytes in place. */
  copyTo(file: string, onProgress?: (bytes: number) => void): Promise<boolean>;
  /** Removes the source, unless it has changed since it was copied. Already gone is fine. */
  remove(): Promise<void>;
}

/** A place where envelopes land. Only Taildrop's own inbox lists other files too, since they all came by Taildrop. */
export interface Source {
  list(): Promise<Arrival[]>;
  /** Calls `hint` whenever listing it again may find something new, until the returned function is called. */
  watch(hint: () => void): () => Promise<void>;
}
