import type { direct as english } from '../en/direct';
import type { Translation } from '../translation';

export const directProblems = {
  'bad-fingerprint': {
    message: '지문이 올바르지 않습니다. 지문은 0-9와 a-f로 된 64자리입니다.',
    fix: '상대 기기의 Waybill에서 복사하세요.',
  },
  'own-fingerprint': { message: '이 기기의 지문을 입력했습니다.', fix: '상대 기기의 Waybill에서 복사하세요.' },
  'direct-closed': {
    message: '{{node}}의 {{port}} 포트가 열려 있지 않거나 방화벽에 막혀 있습니다.',
    fix: '상대 기기에서 이 기기를 추가하고 앱이나 `waybill watch`를 켜 두세요. 상대의 `directPort`가 다르면 `--port`로 지정하세요.',
  },
  'direct-blocked': {
    message: '{{node}}의 {{port}} 포트로 가는 연결이 차단되었습니다.',
    fix: 'Tailscale 접근 규칙과 상대 기기의 방화벽에서 이 TCP 포트를 허용하거나, 이 앱을 켜 두세요. {{peer}}에서 이 기기에 접속하면 그때 전달됩니다.',
  },
  'direct-silent': {
    message: '{{node}}의 {{port}} 포트가 응답하지 않습니다.',
    fix: '기기가 켜져 있는지, 상대 기기의 방화벽이 막고 있지 않은지 확인하세요.',
  },
  'direct-not-waybill': {
    message: '{{node}}의 {{port}} 포트에서 Waybill이 아닌 응답이 왔습니다.',
    fix: '다른 프로그램이 그 포트를 쓰고 있다면 상대 기기의 `directPort`를 바꾸고, 여기서 `waybill peer add {{peer}} --port N`을 실행하세요.',
  },
  'direct-port-taken': {
    message: '이 컴퓨터의 {{port}} 포트가 사용 중이거나 예약되어 있어, 상대가 이 기기에 직접 연결할 수 없습니다.',
    fix: '`waybill config directPort N`으로 다른 포트를 고르고, 상대 기기에서 `peer add --port N`으로 알려 주세요.',
  },
  'direct-no-address': {
    message: '이 시스템에 Tailscale 주소({{address}})가 없어 상대가 직접 연결할 수 없습니다.',
    fix: 'Tailscale이 아직 시작 중일 수 있습니다. 상대가 연결을 받을 수 있다면 이대로도 전송할 수 있습니다.',
  },
  'direct-unconfirmed': {
    message: '{{peer}}의 지문을 아직 확인하지 않았습니다.',
    fix: '상대 기기에 표시된 지문을 설정 › 상대에서 확인하세요.',
  },
  'direct-wrong-key': {
    message: '{{node}} 기기의 키가 등록된 {{peer}}의 키와 다릅니다.',
    fix: '다시 설치한 것이 맞다면, 상대 기기에 표시된 지문을 설정 › 상대에서 확인하세요.',
  },
  'direct-refused': {
    message: '{{peer}}에서 이 기기의 키를 받아들이지 않습니다.',
    fix: '상대 기기에서 이 기기의 지문을 등록하세요.',
  },
  'direct-misnamed': {
    message: '{{node}}의 Waybill 이름은 {{name}}인데, 여기에 등록된 이름은 {{peer}}입니다.',
    fix: '`waybill peer rename {{peer}} {{name}}`을 실행하세요.',
  },
  'direct-cut': { message: '{{peer}} 연결이 끊어졌습니다.', fix: '다시 시도하면 중단된 지점부터 이어서 보냅니다.' },
  'direct-peer-full': {
    message: '{{peer}}의 디스크 공간이 부족합니다. 전송 크기의 두 배가 필요합니다.',
    fix: '상대 기기의 공간을 확보하세요. 그때까지 대기열에 남습니다.',
  },
  'direct-too-large': {
    message: '{{peer}}에서는 {{size}} 크기의 전송을 받지 않습니다.',
    fix: '나누어 보내거나, 상대 기기의 `maxUnpackedBytes`를 늘린 뒤 다시 보내세요.',
  },
  'direct-peer-failed': {
    message: '{{peer}}에서 받지 못했습니다(상태 {{status}}).',
    fix: '계속되면 상대 기기에서 `waybill doctor`를 실행하세요.',
  },
};

export const direct: Translation<typeof english> = {
  hint: 'Taildrop을 쓸 수 없어 직접 연결합니다',
  notConnected: '연결 안 됨',
  lead: '{{name}}에 직접 연결해 페어링합니다.',
  text: '양쪽이 서로의 지문을 확인해야 합니다.',
  changed: '{{node}} 기기의 키가 등록된 {{name}}의 키와 다릅니다.',
  changedText: '송수신이 중단되었습니다. 상대 기기에 Waybill을 다시 설치한 경우에만 새 키를 승인하세요.',
  runThere: '{{node}}에서 이 명령을 실행하거나, 상대 기기의 앱에서 이 기기를 추가하고 붙여 넣으세요',
  compare: '{{node}}의 Waybill에 표시된 지문과 일치하나요?',
  same: '일치합니다',
  paste: '{{node}}에서 알려 준 명령이나 지문을 붙여 넣으세요',
  orPaste: '또는 {{node}}에서 알려 준 명령이나 지문을 붙여 넣으세요',
  confirm: '확인',
};
