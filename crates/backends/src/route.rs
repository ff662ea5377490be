//! Implementing [`model::Route`] where only the name and the connection differ.

/// Takes a fixed name and the field that knows whether it is connected, or else an expression for each.
macro_rules! route {
    ($kind:ty, $name:literal, $link:tt) => {
        $crate::route::route!($kind, |this| $name, this.$link.is_connected());
    };
    ($kind:ty, |$this:ident| $name:expr, $is_connected:expr) => {
        impl model::Route for $kind {
            fn route(&self) -> &'static str {
                #[allow(unused_variables)]
                let $this = self;
                $name
            }

            fn is_connected(&self) -> bool {
                let $this = self;
                $is_connected
            }
        }
    };
}
pub(crate) use route;
