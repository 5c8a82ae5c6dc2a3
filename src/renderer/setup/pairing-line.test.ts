import { expect, test } from 'vitest';
import { readPairingLine } from './pairing-line';

const FINGERPRINT = Array.from({ length: 8 }, () => '0123abcd').join('-');

test('a pairing line gives its name, port and fingerprint, with whatever was copied around it', () => {
  const line = `waybill peer add build-1 --node runner --direct --port 2445 --fingerprint ${FINGERPRINT}`;
  for (const pasted of [line, `$ ${line} `, `Run \`${line}\` there.`, `${line} and accept`])
    expect(readPairingLine(pasted)).toEqual({ name: 'build-1', port: 2445, fingerprint: FINGERPRINT });
  expect(readPairingLine(FINGERPRINT)).toBeUndefined();
});
