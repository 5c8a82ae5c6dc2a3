import path from 'node:path';
import { dialog, type OpenDialogOptions } from 'electron';
import * as z from 'zod';
import { remembered } from '../places';
import { inboxWindow } from '../windows/inbox';

const Purpose = z.enum(['send', 'save', 'setup']);
type Purpose = z.infer<typeof Purpose>;

const lastFolders = remembered('pickers', z.partialRecord(Purpose, z.string()));

/** Pickers run here, so that the renderer never gets to name a path. Empty if the person cancels. */
export async function pick(purpose: Purpose, properties: OpenDialogOptions['properties']): Promise<string[]> {
  const window = inboxWindow();
  const options = { properties, defaultPath: lastFolders.read()?.[purpose] };
  const { filePaths } = await (window ? dialog.showOpenDialog(window, options) : dialog.showOpenDialog(options));
  const [first] = filePaths;
  // The next thing to send lies beside the last; the next thing to save goes into the same folder.
  if (first) lastFolders.write({ ...lastFolders.read(), [purpose]: purpose === 'send' ? path.dirname(first) : first });
  return filePaths;
}

export const pickFolder = async (purpose: Exclude<Purpose, 'send'> = 'save') =>
  (await pick(purpose, ['openDirectory', 'createDirectory']))[0];
