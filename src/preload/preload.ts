import { contextBridge, ipcRenderer, webFrame, webUtils } from 'electron';
import type { Destination } from '../main/drafts/compose';
import type { Given } from '../main/drafts/files';
import type { IpcResult } from '../main/ipc/outcome';
import type { Requests } from '../main/ipc/serve';
import type { Push } from '../main/windows/inbox';

export type RequestName = keyof Requests;
type InputOf<N extends RequestName> = Parameters<Requests[N]['run']>[0];
export type Arguments<N extends RequestName> =
  undefined extends InputOf<N> ? [input?: InputOf<N>] : [input: InputOf<N>];
export type Answer<N extends RequestName> = Awaited<ReturnType<Requests[N]['run']>>;

/** A screenshot, a picture dragged from a browser or a mail's attachment has no path, only bytes. */
const givenBy = async (file: File): Promise<Given> =>
  webUtils.getPathForFile(file) || { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };

const handOver =
  (name: 'drop' | 'addToDraft') =>
  async (files: File[], destination: Destination): Promise<IpcResult<void>> =>
    ipcRenderer.invoke('files', name, { ...destination, files: await Promise.all(files.map(givenBy)) }) as Promise<
      IpcResult<void>
    >;

const bridge = {
  isMac: process.platform === 'darwin',
  // Zooming from main would go by origin, and so take the drop target and the toast along.
  zoom: (factor: number) => webFrame.setZoomFactor(factor),
  request: <N extends RequestName>(name: N, ...input: Arguments<N>): Promise<IpcResult<Answer<N>>> =>
    ipcRenderer.invoke('request', name, ...input),
  onPush: (listener: (message: Push) => void) =>
    void ipcRenderer.on('push', (_event, message: Push) => listener(message)),

  // A page can't make a File with a path of its choosing, so these carry only what the person gave.
  addToDraft: handOver('addToDraft'),
  drop: handOver('drop'),
};

declare global {
  interface Window {
    waybill: typeof bridge;
  }
}

contextBridge.exposeInMainWorld('waybill', bridge);
