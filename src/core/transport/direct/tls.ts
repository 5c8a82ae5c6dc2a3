import { createPublicKey, type KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { publicKeyOf } from '../../envelope/signature';
import { certificateNote, type Home } from './home';

/*
 * Both sides prove their signing key in a TLS 1.3 handshake. A certificate is only the wrapping that TLS wants around
 * the key: its names and dates mean nothing, and no authority is asked. So each caller must check the key it is given.
 */

export interface Secured {
  socket: TLSSocket;
  key: string;
}

const ED25519 = { name: 'Ed25519' };

async function makeCertificate(key: KeyObject): Promise<string> {
  await import('reflect-metadata');
  const { X509CertificateGenerator } = await import('@peculiar/x509');
  const { subtle } = webcrypto;
  const keys = {
    privateKey: await subtle.importKey('jwk', key.export({ format: 'jwk' }), ED25519, false, ['sign']),
    publicKey: await subtle.importKey('jwk', createPublicKey(key).export({ format: 'jwk' }), ED25519, true, ['verify']),
  };
  const certificate = await X509CertificateGenerator.createSelfSigned({ keys, name: 'CN=waybill' });
  return certificate.toString('pem');
}

/** The certificate is kept, since loading the library that makes one would add 60 ms to every command. */
export async function contextOf(home: Home): Promise<SecureContext> {
  const key = home.key();
  const note = certificateNote(home);
  let cert = note.read();
  if (!cert || !new X509Certificate(cert).checkPrivateKey(key)) note.write((cert = await makeCertificate(key)));
  return createSecureContext({
    cert,
    key: key.export({ type: 'pkcs8', format: 'pem' }),
    // With no list given, Node would load its 150 authorities.
    ca: cert,
    minVersion: 'TLSv1.3',
    // Electron's TLS library leaves Ed25519 out unless it is asked for.
    sigalgs: 'ed25519',
  });
}

/** The connection ended before the other side had said anything wrong, as when a Waybill is stopped. */
export class HungUp extends Error {}

async function handshake(socket: TLSSocket, done: 'secure' | 'secureConnect'): Promise<Secured> {
  // Whoever uses the socket hears of its failure by its closing.
  socket.on('error', () => socket.destroy());
  await Promise.race([once(socket, done), once(socket, 'close')]).catch((error: unknown) => {
    throw String((error as NodeJS.ErrnoException).code).startsWith('ERR_SSL_') ? error : new HungUp();
  });
  if (socket.destroyed) throw new HungUp();
  const shown = socket.getPeerX509Certificate()?.publicKey;
  if (shown?.asymmetricKeyType === 'ed25519') return { socket, key: publicKeyOf(shown) };
  socket.destroy();
  throw new Error('The other side proved no key');
}

export const secureOutgoing = (stream: Duplex, secureContext: SecureContext) =>
  handshake(connect({ socket: stream, secureContext, rejectUnauthorized: false }), 'secureConnect');

export const secureIncoming = (socket: Socket, secureContext: SecureContext) =>
  handshake(
    new TLSSocket(socket, { isServer: true, secureContext, requestCert: true, rejectUnauthorized: false }),
    'secure',
  );
