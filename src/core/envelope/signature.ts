import { createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Manifest, Signature } from './manifest';
import { failCheck } from './refusal';

function signedBytes(manifest: { signature?: unknown }): Buffer {
  const { signature, ...body } = manifest;
  return Buffer.from(`waybill/1\n${canonicalize(body) ?? ''}`);
}

/** An Ed25519 public key, or a private key's public half, as base64 of its raw bytes. */
export function publicKeyOf(key: KeyObject): string {
  const { x = '' } = (key.type === 'public' ? key : createPublicKey(key)).export({ format: 'jwk' });
  return Buffer.from(x, 'base64url').toString('base64');
}

export function signManifest(manifest: Manifest, privateKey: KeyObject): Manifest {
  const value = sign(null, signedBytes(manifest), privateKey).toString('base64');
  return { ...manifest, signature: { algorithm: 'ed25519', publicKey: publicKeyOf(privateKey), value } };
}

/** Returns the signer's key. `json` is the manifest as it was written, with unknown fields and nothing normalised. */
export function checkSignature(json: object, signature: Signature): string {
  const publicKey = Buffer.from(signature.publicKey, 'base64');
  if (signature.algorithm !== 'ed25519') {
    failCheck('bad-signature', 'The manifest is signed in a way that Waybill cannot check. Sign it with Ed25519.', {
      expected: 'ed25519',
      actual: signature.algorithm,
    });
  }
  if (!holds(json, publicKey, Buffer.from(signature.value, 'base64'))) {
    failCheck(
      'bad-signature',
      'The signature does not match the manifest, so it may have been altered. Ask the sender to send it again.',
    );
  }
  return publicKey.toString('base64');
}

function holds(json: object, publicKey: Buffer, value: Buffer): boolean {
  try {
    return isSignedBy(publicKey, signedBytes(json), value);
  } catch {
    // JSON with no canonical form, such as 1e999.
    return false;
  }
}

export function isSignedBy(publicKey: Buffer, bytes: Buffer, value: Buffer): boolean {
  try {
    const key = createPublicKey({
      format: 'jwk',
      key: { kty: 'OKP', crv: 'Ed25519', x: publicKey.toString('base64url') },
    });
    return verify(null, bytes, key, value);
  } catch {
    // Not a key.
    return false;
  }
}
