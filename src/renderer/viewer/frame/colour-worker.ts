import { highlight, type Passage } from '../highlight';

self.onmessage = ({ data, ports }: MessageEvent<Passage[]>) => ports[0]?.postMessage(data.flatMap(highlight));
