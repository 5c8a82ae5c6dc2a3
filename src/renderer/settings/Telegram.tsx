import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Caption, Form, Switch, TextField } from '../ui/fields';

export function Telegram() {
  const { t } = useTranslation();
  const telegram = useStatus((status) => status.telegram);
  const [findChat, setFindChat] = useState(false);
  if (telegram) {
    return (
      <div className="row">
        <Caption
          label={t('telegram.title')}
          hint={t('telegram.connected', { bot: telegram.bot, chat: telegram.chat })}
        />
        <Button onPress={() => act('disconnectTelegram')}>{t('telegram.disconnect')}</Button>
      </div>
    );
  }
  return (
    <Form
      onSubmit={(field) =>
        act('connectTelegram', { token: field('token'), chatId: field('chatId') || undefined, findChat })
      }
    >
      <Caption label={t('telegram.title')} hint={t('telegram.hint')} />
      <div className="row bottom">
        <TextField required type="password" name="token" label={t('telegram.token')} />
        <TextField name="chatId" label={t('telegram.chatId')} />
        <Button type="submit">{t('telegram.connect')}</Button>
      </div>
      <Switch label={t('telegram.findChat')} hint={t('telegram.findChatHint')} on={findChat} onChange={setFindChat} />
    </Form>
  );
}
