import type { direct as english } from '../en/direct';
import type { Translation } from '../translation';

export const directProblems = {
  'bad-fingerprint': {
    message: '완전한 지문이 아닙니다. 지문은 0-9와 a-f로 된 64자리입니다.',
    fix: '상대 쪽 Waybill에서 복사하세요.',
  },
  'own-fingerprint': { message: '그것은 이쪽의 지문입니다.', fix: '상대 쪽 Waybill에서 복사하세요.' },
  'direct-closed': {
    message: '{{node}}의 {{port}} 포트에서 기다리는 프로그램이 없습니다.',
    fix: '그쪽에서 이쪽을 상대로 추가하고, 앱이나 `waybill watch`를 켜 두세요. 그쪽 `directPort`가 다르면 `--port`로 알려 주세요.',
  },
  'direct-blocked': {
    message: 'Tailscale 접근 규칙 때문에 {{node}}의 {{port}} 포트에 연결할 수 없습니다.',
    fix: '그 TCP 포트를 허용하거나, 이 앱을 켜 두세요. {{peer}}에서 이쪽으로 연결할 때 가져갑니다.',
  },
  'direct-silent': {
    message: '{{node}}의 {{port}} 포트가 응답하지 않습니다.',
    fix: '기기가 켜져 있는지, 그쪽 방화벽이 막고 있지 않은지 확인하세요.',
  },
  'direct-not-waybill': {
    message: '{{node}}의 {{port}} 포트에서 응답하는 것은 정상적인 Waybill이 아닙니다.',
    fix: '다른 프로그램이 그 포트를 쓰고 있다면 그쪽 `directPort`를 바꾸고, 여기서 `waybill peer add {{peer}} --port N`을 실행하세요.',
  },
  'direct-port-taken': {
    message: '이 컴퓨터의 {{port}} 포트가 사용 중이거나 예약되어 있어, 직접 연결 상대가 이쪽으로 연결할 수 없습니다.',
    fix: '`waybill config directPort N`으로 다른 포트를 고르고, 상대 쪽에서 `peer add --port N`으로 알려 주세요.',
  },
  'direct-unconfirmed': {
    message: '{{peer}}의 지문을 아직 확인하지 않았습니다.',
    fix: '그쪽 Waybill이 보여 주는 지문을 설정의 상대 목록에서 확인하세요.',
  },
  'direct-wrong-key': {
    message: '{{node}} 기기가 {{peer}}의 고정된 키와 다른 키를 보여 줍니다.',
    fix: '다시 설치한 것이 맞다면, 그쪽 Waybill이 보여 주는 지문을 설정의 상대 목록에서 확인하세요.',
  },
  'direct-refused': {
    message: '{{peer}}에서 이 기기의 키를 받아들이지 않습니다.',
    fix: '그쪽에서 이쪽 지문으로 이쪽을 추가하세요.',
  },
  'direct-misnamed': {
    message: '{{node}}의 Waybill은 이름이 {{name}}인데, 이쪽에서는 {{peer}}(으)로 부르고 있습니다.',
    fix: '`waybill peer rename {{peer}} {{name}}`을 실행하세요.',
  },
  'direct-cut': { message: '{{peer}} 연결이 끊어졌습니다.', fix: '다음 시도는 멈춘 곳부터 이어집니다.' },
  'direct-peer-full': {
    message: '{{peer}}의 디스크 공간이 모자랍니다. 전송 크기의 두 배가 필요합니다.',
    fix: '그쪽 공간을 비우세요. 그때까지 대기열에 남습니다.',
  },
  'direct-too-large': {
    message: '{{peer}}에서는 {{size}} 크기의 전송을 받지 않습니다.',
    fix: '나누어 보내거나, 그쪽 `maxUnpackedBytes`를 늘린 뒤 다시 보내세요.',
  },
  'direct-peer-failed': {
    message: '{{peer}}에서 받지 못했습니다(상태 {{status}}).',
    fix: '계속되면 그쪽에서 `waybill doctor`를 실행하세요.',
  },
};

export const direct: Translation<typeof english> = {
  hint: 'Taildrop이 닿지 않아 직접 연결합니다',
  notConnected: '연결 안 됨',
  lead: '{{name}} 상대와 직접 연결로 페어링합니다.',
  text: '양쪽이 서로의 지문을 확인해야 합니다.',
  changed: '{{node}} 기기가 {{name}}의 것과 다른 키를 보여 줍니다.',
  changedText: '지금은 아무것도 오가지 않습니다. 그쪽에 Waybill을 다시 설치한 경우에만 새 키를 확인하세요.',
  runThere: '{{node}}에서 이 명령을 실행하거나, 그쪽 앱에서 이 기기를 추가하고 붙여 넣으세요',
  compare: '{{node}}의 Waybill이 보여 주는 자기 지문과 같습니까?',
  same: '같습니다',
  paste: '{{node}}에서 알려 준 명령이나 지문을 붙여 넣으세요',
  orPaste: '또는 {{node}}에서 알려 준 명령이나 지문을 붙여 넣으세요',
  confirm: '확인',
};
