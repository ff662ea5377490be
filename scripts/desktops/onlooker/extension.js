// Saves the first monitor's own pixels. The Shell's screenshots are painted anew, without the indicator.

import Gio from 'gi://Gio';
import Shell from 'gi://Shell';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';

const INTERFACE = `<node><interface name="invalid.ComputerUse.Onlooker1">
  <method name="Save"><arg name="path" type="s" direction="in"/></method>
</interface></node>`;

export default class Onlooker extends Extension {
    enable() {
        this._service = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
        this._service.export(Gio.DBus.session, '/invalid/ComputerUse/Onlooker');
    }

    disable() {
        this._service.unexport();
    }

    async SaveAsync([path], invocation) {
        const texture = global.stage.peek_stage_views()[0].get_framebuffer().get_texture();
        const file = Gio.File.new_for_path(path).replace(null, false, Gio.FileCreateFlags.NONE, null);
        await Shell.Screenshot.composite_to_stream(texture, 0, 0, -1, -1, 1, null, 0, 0, 1, file);
        file.close(null);
        invocation.return_value(null);
    }
}
