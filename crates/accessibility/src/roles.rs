//! What each role means to someone who uses the application.

use atspi::Role;
use model::letters;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only arranges other elements.
    Layout,
    /// Never worth a line.
    Ornament,
    /// Words or a picture.
    Content,
    /// Takes text, or shows a document's.
    Field,
    /// Is on or off.
    Switch,
    /// Holds a number.
    Gauge,
    /// Anything else that can be pressed or chosen.
    Control,
    /// Gives its children a meaning, as a table does.
    Structure,
}

impl Kind {
    pub fn of(role: Role) -> Self {
        use Role::*;
        match role {
            Filler | Panel | Section | Viewport | ScrollPane | SplitPane | LayeredPane | RootPane
            | GlassPane | OptionPane | InternalFrame | HTMLContainer | Grouping | Form | Landmark
            | Article | Header | Footer | Page | Unknown | Invalid | Extended | Embedded
            | RedundantObject | Autocomplete | DescriptionList | Frame | Window => Self::Layout,
            Separator | ScrollBar | Arrow | TearoffMenuItem | Ruler => Self::Ornament,
            Label | AcceleratorLabel | Static | Paragraph | Heading | Caption | Image | Icon | Animation
            | BlockQuote | DescriptionTerm | DescriptionValue | Subscript | Superscript | Mark
            | StatusBar => Self::Content,
            Text | Entry | PasswordText | Editbar | Terminal => Self::Field,
            CheckBox | RadioButton | ToggleButton | CheckMenuItem | RadioMenuItem => Self::Switch,
            Slider | SpinButton | Dial | ProgressBar | LevelBar | Rating => Self::Gauge,
            Button | PushButtonMenu | Link | Menu | MenuItem | ComboBox | PageTab | ListItem | TreeItem
            | TableCell | TableColumnHeader | TableRowHeader | ColumnHeader | RowHeader | DateEditor
            | Calendar | ColorChooser | Canvas | DrawingArea | DesktopIcon => Self::Control,
            _ => Self::Structure,
        }
    }

    pub fn is_interactive(self) -> bool {
        matches!(self, Self::Field | Self::Switch | Self::Gauge | Self::Control)
    }
}

/// Whether the children of such an element are hidden until it is opened.
pub fn folds(role: Role) -> bool {
    matches!(role, Role::Menu | Role::MenuItem | Role::PopupMenu | Role::ComboBox | Role::PushButtonMenu)
}

pub fn all() -> impl Iterator<Item = Role> {
    (0..).map_while(|number| Role::try_from(number).ok())
}

/// The roles that someone who writes `name` may mean, the one of that very name first.
pub fn roles_named(name: &str) -> Vec<Role> {
    use Role::*;

    let name = letters(name);
    match name.as_str() {
        "button" | "pushbutton" => vec![Button, PushButtonMenu, ToggleButton],
        "text" | "entry" | "textbox" | "textfield" | "input" => vec![Text, Entry, Editbar, PasswordText],
        "label" | "static" | "statictext" => vec![Label, Static],
        "menuitem" => vec![MenuItem, CheckMenuItem, RadioMenuItem],
        "switch" => vec![ToggleButton, CheckBox],
        "password" => vec![PasswordText],
        "dropdown" | "select" => vec![ComboBox],
        "radio" => vec![RadioButton],
        "tab" => vec![PageTab],
        "cell" => vec![TableCell],
        "row" => vec![TableRow],
        _ => all().filter(|role| letters(role.name()) == name).collect(),
    }
}
