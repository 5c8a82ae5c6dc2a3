import { dialog } from 'electron';
import { wording } from '../status/language';

/** Asks in the system's own dialog, which a page can neither draw nor answer. Enter and Escape both say no. */
export async function confirmInDialog(message: string, paragraphs: string[], allow: string): Promise<boolean> {
  const { response } = await dialog.showMessageBox({
    type: 'question',
    message,
    detail: paragraphs.filter(Boolean).join('\n\n'),
    buttons: [wording()('common.cancel'), allow],
    defaultId: 0,
    cancelId: 0,
  });
  return response === 1;
}
