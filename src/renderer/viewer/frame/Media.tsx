import { useCallback, useState } from 'react';
import { printableLine } from '../../../core/text/printable';
import { nameOf } from '../kinds';
import { useWords } from './window';

/** Sound or video, which never plays by itself. Which of the two it is shows only once the browser has read it. */
export function Media({ path, bytes }: { path: string; bytes: Blob }) {
  const words = useWords();
  const [form, setForm] = useState<'video' | 'audio' | 'unplayable'>('video');
  const load = useCallback(
    (player: HTMLMediaElement | null) => {
      if (!player) return undefined;
      const url = URL.createObjectURL(bytes);
      player.src = url;
      return () => URL.revokeObjectURL(url);
    },
    [bytes],
  );
  if (form === 'unplayable') return <p className="failure muted">{words.badMedia}</p>;
  const player = {
    ref: load,
    controls: true,
    controlsList: 'nodownload nofullscreen noremoteplayback',
    'aria-label': printableLine(nameOf(path)),
    onError: () => setForm('unplayable'),
  };
  return (
    <div className="player">
      {form === 'audio' ? (
        <audio {...player} />
      ) : (
        <video
          {...player}
          disablePictureInPicture
          onLoadedMetadata={({ currentTarget }) => currentTarget.videoWidth === 0 && setForm('audio')}
        />
      )}
    </div>
  );
}
