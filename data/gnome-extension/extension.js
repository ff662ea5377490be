// Lists and arranges windows for computer-use. An order names one of the actions below, and is never code.

import Clutter from 'gi://Clutter';
import Gio from 'gi://Gio';
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import {getKeyboardManager} from 'resource:///org/gnome/shell/misc/keyboardManager.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Indicator} from './indicator.js';

const INTERFACE = `<node><interface name="invalid.ComputerUse.Shell1">
  <method name="Ask">
    <arg name="order" type="s" direction="in"/>
    <arg name="answer" type="s" direction="out"/>
  </method>
  <signal name="Halt"/>
</interface></node>`;

const {NORMAL, DIALOG, MODAL_DIALOG, UTILITY, TOOLBAR, SPLASHSCREEN} = Meta.WindowType;
const LISTED = new Set([NORMAL, DIALOG, MODAL_DIALOG, UTILITY, TOOLBAR, SPLASHSCREEN]);

// The portal's dialogs use a socket that Mutter made, and so seem to be the Shell's own.
const OWN_PID = new Gio.Credentials().get_unix_pid();

class NotFound extends Error {}

const plain = ({x, y, width, height}) => ({x, y, width, height});
const isX11 = window => window.get_client_type() === Meta.WindowClientType.X11;

// GNOME 49 took the directions out of these calls.
const DIRECTIONS = Meta.Window.prototype.is_maximized ? [] : [Meta.MaximizeFlags.BOTH];

function windows() {
    const isListed = window =>
        LISTED.has(window.get_window_type()) && !window.is_override_redirect() &&
        window.get_compositor_private() && window.get_frame_rect().width > 0;
    return global.display.sort_windows_by_stacking(global.display.list_all_windows().filter(isListed)).reverse();
}

// An X11 client's rectangle leaves out Mutter's title bar, but takes in a shadow of the client's own.
function content(window) {
    const frame = window.get_frame_rect();
    return isX11(window) ? window.frame_rect_to_client_rect(frame).intersect(frame)[1] : frame;
}

function describe(window) {
    // A new window's actor is hidden until the window has been given its place.
    const isShown = window.get_compositor_private().visible && window.showing_on_its_workspace() &&
        window.located_on_workspace(global.workspace_manager.get_active_workspace());
    const workspace = window.is_on_all_workspaces() ? null : window.get_workspace();
    return {
        id: window.get_id(),
        title: window.get_title() || '',
        app_id: window.get_wm_class(),
        wm_class: isX11(window) ? window.get_wm_class() : null,
        pid: window.get_pid() > 0 && window.get_pid() !== OWN_PID ? window.get_pid() : null,
        // The overview, and the Shell's own menus and dialogs, take the keys.
        focused: window.has_focus() && Main.modalCount === 0,
        bounds: plain(content(window)),
        decorated: plain(window.get_frame_rect()),
        visible: isShown && !Main.overview.visible,
        maximized: window.maximized_horizontally && window.maximized_vertically,
        fullscreen: window.is_fullscreen(),
        workspace: workspace && String(workspace.index() + 1),
        x11: isX11(window),
        previewed: Main.overview.visible,
    };
}

// The Shell draws its requests for passwords itself. Listed as windows, they come under the policy.
function prompts() {
    const isPrompt = dialog =>
        dialog.visible && dialog.dialogLayout && dialog.contentLayout.get_parent().has_style_class_name('prompt-dialog');
    return Main.layoutManager.modalDialogGroup.get_children().filter(isPrompt).map((dialog, index) => {
        const box = dialog.contentLayout.get_parent();
        const [x, y, width, height] =
            [...box.get_transformed_position(), ...box.get_transformed_size()].map(side => Math.round(side) || 0);
        const bounds = {x, y, width, height};
        return {
            id: index + 1,
            title: 'Authentication',
            app_id: 'org.gnome.Shell.AuthenticationPrompt',
            focused: true,
            bounds,
            decorated: bounds,
            visible: true,
            maximized: false,
            fullscreen: false,
            x11: false,
        };
    });
}

// With Shift too, which the agent may be holding at that moment.
const HALT_SHORTCUTS = ['<Super><Control>Escape', '<Super><Control><Shift>Escape'];
let haltActions = [];

function release(window) {
    if (window.is_fullscreen())
        window.unmake_fullscreen();
    if (window.maximized_horizontally || window.maximized_vertically)
        window.unmaximize(...DIRECTIONS);
}

function place(window, {bounds}) {
    release(window);
    const [inner, outer] = [plain(content(window)), window.get_frame_rect()];
    const wanted = {...inner, ...bounds};
    const [x, y, width, height] = Object.keys(inner).map(key => wanted[key] + outer[key] - inner[key]);
    if ('width' in bounds)
        window.move_resize_frame(true, x, y, width, height);
    else
        window.move_frame(true, x, y);
}

function send(window, {workspace}) {
    const count = global.workspace_manager.get_n_workspaces();
    const names = Array.from({length: count}, (_, index) => Meta.prefs_get_workspace_name(index));
    const index = /^\d+$/.test(workspace) ? Number(workspace) - 1 : names.indexOf(workspace);
    if (index < 0 || index >= count)
        throw new NotFound(`there is no such workspace; they are numbered 1 to ${count}`);
    window.change_workspace_by_index(index, false);
}

// Behind the Shell's back, since it is switched back within the same action. Newer versions have no such call.
function switchGroup({group}) {
    if (!global.backend.lock_layout_group)
        return false;
    global.backend.lock_layout_group(group);
    return true;
}

const DESKTOP_ACTIONS = new Map(Object.entries({
    switch_group: switchGroup,
    has_shortcut: () => Boolean(haltActions[0]),
    list: () => [...prompts(), ...windows().map(describe)],
    pointer: () => global.get_pointer().slice(0, 2),
    seat: () => ({
        group: (getKeyboardManager().currentLayout || {}).groupIndex,
        caps_lock: (global.get_pointer()[2] & Clutter.ModifierType.LOCK_MASK) !== 0,
    }),
}));

const WINDOW_ACTIONS = new Map(Object.entries({
    place,
    send,
    activate: window => Main.activateWindow(window, global.display.get_current_time_roundtrip()),
    close: window => window.delete(global.display.get_current_time_roundtrip()),
    minimize: window => window.minimize(),
    maximize: window => window.maximize(...DIRECTIONS),
    fullscreen: window => window.make_fullscreen(),
    restore: window => {
        window.unminimize();
        release(window);
    },
}));

function carryOut(order) {
    if (DESKTOP_ACTIONS.has(order.action))
        return DESKTOP_ACTIONS.get(order.action)(order);
    if (!WINDOW_ACTIONS.has(order.action))
        throw new Error('the extension is older than the program; log in again');
    const window = windows().find(listed => listed.get_id() === order.id);
    if (!window)
        throw new NotFound(`window ${order.id} has closed`);
    WINDOW_ACTIONS.get(order.action)(window, order);
    return null;
}

export default class ComputerUse extends Extension {
    enable() {
        this._indicator = new Indicator();
        this._service = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
        this._service.export(Gio.DBus.session, '/invalid/ComputerUse');
        haltActions = HALT_SHORTCUTS.map(keys => global.display.grab_accelerator(keys, Meta.KeyBindingFlags.NON_MASKABLE));
        for (const action of haltActions.filter(Boolean))
            Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.ALL);
        this._onAccelerator = global.display.connect('accelerator-activated', (_, action) => {
            if (haltActions.includes(action))
                this._service.emit_signal('Halt', null);
        });
    }

    disable() {
        global.display.disconnect(this._onAccelerator);
        haltActions.splice(0).filter(Boolean).forEach(action => global.display.ungrab_accelerator(action));
        this._indicator.destroy();
        this._indicator = null;
        this._service.unexport();
        this._service = null;
    }

    Ask(order) {
        try {
            return JSON.stringify({ok: carryOut(JSON.parse(order))});
        } catch (error) {
            return JSON.stringify({[error instanceof NotFound ? 'not_found' : 'failed']: error.message});
        }
    }
}
