// The page's connection, picture and status. The messages are those of crates/engine/src/live/messages.rs.

import {forwardInput} from './input.js';

const RETRY_MS = 2000;
const PROBLEM_MS = 6000;
const MODES = {
    connecting: 'Connecting',
    locked: 'Not connected',
    watching: 'Watching',
    control: 'In control, agent paused',
    lost: 'Reconnecting',
};

const element = id => document.getElementById(id);
const canvas = element('screen');

let socket = null;
let status = null;
let wantsControl = false;
let problemTimer = 0;
let retryTimer = 0;

function send(request) {
    if (socket && socket.readyState === WebSocket.OPEN)
        socket.send(JSON.stringify(request));
}

function showMode(mode) {
    document.body.dataset.mode = mode;
    element('mode').textContent = MODES[mode];
    element('sign-in').hidden = mode !== 'locked';
    element('control').hidden = !(status && status.may_control);
    element('control').textContent = mode === 'control' ? 'Hand back' : 'Take over';
}

function showProblem(message) {
    element('problem').textContent = message;
    element('problem').hidden = false;
    clearTimeout(problemTimer);
    problemTimer = setTimeout(() => (element('problem').hidden = true), PROBLEM_MS);
}

function showStatus(update) {
    status = update;
    const {size, scale} = status;
    const [width, height] = [size.width, size.height].map(length => Math.round(length * scale));
    // Setting either, even to the same value, wipes the picture.
    if (canvas.width !== width || canvas.height !== height)
        Object.assign(canvas, {width, height});
    canvas.style.setProperty('--width', size.width);
    canvas.style.setProperty('--height', size.height);
    element('desktop').textContent = status.desktop;
    element('title').textContent = status.title;
    document.title = `${status.desktop} – computer-use`;
    const wasInControl = document.body.dataset.mode === 'control';
    showMode(status.in_control ? 'control' : 'watching');
    if (status.in_control && !wasInControl)
        element('keys').focus();
}

async function showPicture({area}, bytes) {
    const {scale} = status;
    const place = [area.x, area.y, area.width, area.height].map(length => Math.round(length * scale));
    const picture = await createImageBitmap(new Blob([bytes]));
    canvas.getContext('2d').drawImage(picture, ...place);
    picture.close();
    // A hidden tab is given no animation frames, and so asks for no pictures.
    requestAnimationFrame(() => send({ask: 'next'}));
}

function receive({data}) {
    const bytes = new Uint8Array(data);
    const end = bytes.indexOf('\n'.charCodeAt(0));
    const update = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    if (update.update === 'status')
        showStatus(update);
    else if (update.update === 'picture')
        showPicture(update, bytes.subarray(end + 1)).catch(() => socket.close());
    else
        showProblem(update.message);
}

function askForToken() {
    sessionStorage.removeItem('token');
    showMode('locked');
    element('token').focus();
}

function retry() {
    status = null;
    showMode('lost');
    retryTimer = setTimeout(connect, RETRY_MS);
}

// A refused WebSocket does not say why, so the token is tried on its own first.
async function isAccepted(token) {
    return /^[!-~]+$/.test(token) &&
        (await fetch('token', {headers: {Authorization: `Bearer ${token}`}, cache: 'no-store'})).status !== 401;
}

async function connect() {
    clearTimeout(retryTimer);
    const token = sessionStorage.getItem('token');
    if (!token)
        return askForToken();
    try {
        if (!await isAccepted(token)) {
            showProblem('The server refused that token.');
            return askForToken();
        }
    } catch {
        return retry();
    }
    const address = new URL('view', location.href);
    address.protocol = address.protocol.replace('http', 'ws');
    const encoded = btoa(token).replace(/\+/g, '-').replace(/\//g, '_').replace(/=/g, '');
    if (socket) {
        socket.onclose = null;
        socket.close();
    }
    socket = new WebSocket(address, ['computer-use', `bearer.${encoded}`]);
    socket.binaryType = 'arraybuffer';
    socket.onmessage = receive;
    socket.onclose = retry;
    socket.onopen = () => {
        element('problem').hidden = true;
        send({ask: 'next'});
        if (wantsControl)
            send({ask: 'control', on: true});
        wantsControl = false;
    };
}

// A link carries the token after #, which browsers do not send. It is taken out of the address bar at once.
function followLink() {
    const link = new URLSearchParams(location.hash.slice(1).replace(/\+/g, '%2B'));
    history.replaceState(null, '', location.pathname);
    if (link.has('token'))
        sessionStorage.setItem('token', link.get('token'));
    wantsControl = link.has('control');
    connect();
}

element('sign-in').addEventListener('submit', event => {
    event.preventDefault();
    sessionStorage.setItem('token', element('token').value.trim());
    element('token').value = '';
    connect();
});
element('control').addEventListener('click', () => send({ask: 'control', on: !status.in_control}));
addEventListener('hashchange', followLink);

forwardInput({
    canvas,
    keys: element('keys'),
    controlledSize: () => (status && status.in_control ? status.size : null),
    send: input => send({ask: 'input', ...input}),
});
followLink();
