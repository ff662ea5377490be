// Shows the pictures of computer-use-indicator over everything else, and leaves them out of screen casts.

import Clutter from 'gi://Clutter';
import Cogl from 'gi://Cogl';
import Gio from 'gi://Gio';
import GObject from 'gi://GObject';
import Shell from 'gi://Shell';
import St from 'gi://St';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

const INTERFACE = `<node><interface name="invalid.ComputerUse.Indicator1">
  <method name="Survey">
    <arg name="monitors" type="a((iiii)d)" direction="out"/>
    <arg name="zoom" type="d" direction="out"/>
    <arg name="animates" type="b" direction="out"/>
  </method>
  <method name="Show">
    <arg name="count" type="u" direction="in"/>
    <arg name="changed" type="a(u(iiii)uuay)" direction="in"/>
  </method>
</interface></node>`;

const MOST_PIECES = 128;

const Overlay = GObject.registerClass({GTypeName: 'ComputerUseOverlay'}, class extends Clutter.Actor {
    vfunc_paint(context) {
        // For a cast in shared memory, the stage is painted anew into a buffer that is no monitor's.
        const target = context.get_framebuffer();
        if (global.stage.peek_stage_views().some(view => view.get_framebuffer() === target))
            super.vfunc_paint(context);
    }
});

function image(width, height, pixels) {
    if (pixels.length !== width * height * 4)
        throw new Error('the pixels do not fit the size');
    const content = St.ImageContent.new_with_preferred_size(width, height);
    const context = global.stage.context.get_backend().get_cogl_context();
    content.set_data(context, pixels, Cogl.PixelFormat.BGRA_8888_PRE, width, height, width * 4);
    return content;
}

export class Indicator {
    constructor() {
        // By the bus name of each program that is showing something.
        this._shown = new Map();
        this._service = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
        this._service.export(Gio.DBus.session, '/invalid/ComputerUse/Indicator');
    }

    destroy() {
        this._service.unexport();
        [...this._shown.keys()].forEach(sender => this._remove(sender));
    }

    Survey() {
        const describe = ({x, y, width, height, index}) =>
            [[x, y, width, height], global.display.get_monitor_scale(index)];
        const zoom = St.ThemeContext.get_for_stage(global.stage).scale_factor;
        return [Main.layoutManager.monitors.map(describe), zoom, St.Settings.get().enable_animations];
    }

    ShowAsync([count, changed], invocation) {
        const sender = invocation.get_sender();
        try {
            if (count === 0)
                this._remove(sender);
            else
                this._show((this._shown.get(sender) || this._add(sender)).overlay, count, changed);
            invocation.return_value(null);
        } catch (error) {
            invocation.return_dbus_error('org.freedesktop.DBus.Error.InvalidArgs', error.message);
        }
    }

    _show(overlay, count, changed) {
        while (overlay.get_n_children() < Math.min(count, MOST_PIECES))
            overlay.add_child(new Clutter.Actor());
        const pieces = overlay.get_children();
        pieces.splice(count).forEach(piece => piece.destroy());
        for (const [at, [x, y, width, height], across, down, pixels] of changed) {
            pieces[at].set({x, y, width, height});
            if (pixels.length > 0)
                pieces[at].content = image(across, down, pixels);
        }
    }

    _add(sender) {
        const overlay = new Overlay();
        // Drag and drop finds even actors that take no input.
        Shell.util_set_hidden_from_pick(overlay, true);
        global.stage.add_child(overlay);
        // Or a fullscreen window would go straight to the monitor.
        global.compositor.disable_unredirect();
        const watch = Gio.DBus.session.watch_name(sender, Gio.BusNameWatcherFlags.NONE, null, () => this._remove(sender));
        return this._shown.set(sender, {overlay, watch}).get(sender);
    }

    _remove(sender) {
        const shown = this._shown.get(sender);
        if (!this._shown.delete(sender))
            return;
        Gio.DBus.session.unwatch_name(shown.watch);
        global.compositor.enable_unredirect();
        shown.overlay.destroy();
    }
}
