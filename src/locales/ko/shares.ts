import type { shares as english } from '../en/shares';
import { type Translation, words } from '../translation';

export const shares: Translation<typeof english> = {
  get: {
    title: '파일 가져오기',
    from: '가져올 곳',
    path: '폴더 경로',
    all: '{{peer}}의 공유 폴더',
    asking: '{{peer}}에 요청하는 중…',
    offline: '{{peer}} 기기가 오프라인입니다. 다시 연결되면 공유 폴더를 볼 수 있습니다.',
    silent: {
      lead: '{{peer}}에서 응답이 없습니다.',
      text: '상대 기기에서 앱이나 `waybill watch`가 실행 중인지 확인하세요.',
    },
    retry: '다시 시도',
    none: {
      lead: '{{peer}}에서 공유한 폴더가 없습니다.',
      text: '상대 기기의 설정 › 상대에서 폴더를 공유하거나 `waybill peer share {{name}} 폴더`를 실행하세요.',
    },
    empty: '이 폴더에는 가져올 파일이 없습니다.',
    noPeer: 'Waybill이 설치된 상대에게서만 파일을 가져올 수 있습니다.',
    leftOut_other: '민감한 파일, Git 무시 파일 등 {{count, number}}개는 공유되지 않습니다.',
    more: '더 보기',
    get: '가져오기',
    getNamed: '{{name}} 가져오기',
    getting: '가져오는 중…',
    asked: '요청됨',
    show: '보기',
    showNamed: '{{name}} 보기',
    hint: '가져온 파일은 검증을 거쳐 목록에 들어옵니다.',
  },
  shares: {
    title: '공유 폴더',
    hint: '{{peer}}에서 언제든 목록을 보고 파일을 가져갈 수 있습니다. 수정은 할 수 없습니다.',
    add: '폴더 공유…',
    missing: '폴더 없음',
    stop: '공유 해제',
    stopNamed: '{{name}} 공유 해제',
    confirm: '이 폴더를 {{peer}}에 공유할까요?',
    confirmDetail:
      '앞으로 추가되는 파일까지 별도 확인 없이 가져갈 수 있게 됩니다. 민감한 파일, .git, Git이 무시하는 파일은 공유되지 않습니다.',
    allow: '공유',
  },
};

export const shareProblems = {
  'not-shared': words(
    '{{peer}}에서 공유하지 않은 경로입니다: {{path}}',
    '민감한 파일과 Git이 무시하는 파일은 공유되지 않습니다.',
  ),
  'get-refused': words('{{peer}}에서 {{path}} 항목을 보내지 못했습니다: {{detail}}'),
  'bad-answer': words('{{peer}}의 응답이 요청한 내용과 달라 저장하지 않았습니다.', '{{id}} 전송을 확인하세요.'),
  'share-exists': words(
    '같은 이름({{name}})의 폴더를 이미 {{peer}}에 공유하고 있습니다: {{folder}}',
    '`waybill peer share {{peer}} 폴더 --as 이름`으로 다른 이름을 붙이세요.',
  ),
  'no-such-share': words('{{peer}}에 공유하지 않은 폴더입니다: {{name}}'),
};
