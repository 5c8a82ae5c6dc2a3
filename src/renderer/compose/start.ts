import type { Transfer } from '../../core/store/transfer';
import { openSheet } from '../state/view';

export const replyTo = (transfer: Transfer) => openSheet({ kind: 'draft', items: [], replyTo: transfer });
