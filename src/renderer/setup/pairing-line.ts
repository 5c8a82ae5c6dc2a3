/** What a pasted `waybill peer add` line says, even if it was wrapped or came with a prompt or quotes around it. */
export function readPairingLine(pasted: string): { name: string; port?: number; fingerprint: string } | undefined {
  const [, name] = /peer\s+add\s+([a-z0-9][\w-]*)/i.exec(pasted) ?? [];
  const [, fingerprint] = /--fingerprint[\s=]+((?:[\s-]*[0-9a-f]){1,64})/i.exec(pasted) ?? [];
  const [, port] = /--port[\s=]+(\d+)/.exec(pasted) ?? [];
  return name && fingerprint ? { name, fingerprint, ...(port && { port: Number(port) }) } : undefined;
}
