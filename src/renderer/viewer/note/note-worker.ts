import { markupOf } from './markup';

self.onmessage = ({ data }: MessageEvent<string>) => self.postMessage(markupOf(data));
