import { createContext, use } from 'react';
import type { FrameMessage, Showing } from '../messages';

export const ask = (message: FrameMessage, ports: MessagePort[] = []) =>
  window.parent.postMessage(message, 'waybill://app', ports);

/** The verified bytes of another file of the transfer, if it has one by this path. */
export function readFile(path: string): Promise<Blob | undefined> {
  const { port1, port2 } = new MessageChannel();
  ask({ type: 'read', path }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<Blob | undefined>) => {
      port1.close();
      resolve(data);
    };
  });
}

export const Words = createContext({} as Showing['words']);
export const useWords = () => use(Words);

/** Some of those words, with a number in each `{{place}}`. */
export const filledIn = (words: string, numbers: Record<string, number>) =>
  words.replace(/\{\{(\w+)\}\}/g, (_place, name: string) => numbers[name]?.toLocaleString('en') ?? '');
