//! The clipboard by `ext-data-control`, or by its forerunner `wlr-data-control`.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use model::{Clipboard, Offer, Result};

use super::Wayland;
use crate::transfer;

pub fn data_control(wayland: &Arc<Wayland>) -> Result<Arc<dyn Clipboard>> {
    ext::DataControl::connect(wayland).or_else(|_| wlr::DataControl::connect(wayland))
}

fn serve(pipe: OwnedFd, data: Bytes, offer: Arc<Offer>) {
    tokio::spawn(async move {
        if transfer::write(pipe, &data).await.is_ok() {
            offer.reads.fetch_add(1, Ordering::Relaxed);
        }
    });
}

/// The two protocols differ only in their names.
macro_rules! data_control {
    ($route:literal, $primary_since:literal) => {
        use std::os::fd::AsFd;
        use std::sync::Arc;
        use std::sync::atomic::{AtomicBool, Ordering};

        use async_trait::async_trait;
        use bytes::Bytes;
        use model::{Clipboard, Content, Offer, Result, bail, error};
        use parking_lot::Mutex;
        use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, event_created_child};

        use crate::transfer;
        use crate::wayland::connection::{Events, Handler, Owned, Wayland};

        #[derive(Default)]
        struct Types(Mutex<Vec<String>>);

        #[derive(Clone, Default)]
        struct Selection {
            is_primary: bool,
            /// The device has gone with its seat, and takes no more requests.
            is_finished: Arc<AtomicBool>,
            offered: Arc<Mutex<Option<Owned<Offered>>>>,
        }

        impl Dispatch<Offered, Types> for Events {
            fn event(_: &mut Self, _: &Offered, event: OfferEvent, types: &Types, _: &Connection, _: &QueueHandle<Self>) {
                if let OfferEvent::Offer { mime_type } = event {
                    types.0.lock().push(mime_type);
                }
            }
        }

        impl Dispatch<Device, Selection> for Events {
            fn event(_: &mut Self, _: &Device, event: DeviceEvent, now: &Selection, _: &Connection, _: &QueueHandle<Self>) {
                let (id, is_primary) = match event {
                    DeviceEvent::Selection { id } => (id, false),
                    DeviceEvent::PrimarySelection { id } => (id, true),
                    DeviceEvent::Finished => return now.is_finished.store(true, Ordering::Relaxed),
                    _ => return,
                };
                let offered = id.map(|id| Owned(id, Offered::destroy));
                if is_primary == now.is_primary {
                    *now.offered.lock() = offered;
                }
            }

            event_created_child!(Events, Device, [EVT_DATA_OFFER_OPCODE => (Offered, Types::default())]);
        }

        pub struct DataControl {
            wayland: Arc<Wayland>,
            manager: Manager,
            device: Device,
            selection: Selection,
            ours: Mutex<Option<(Owned<Source>, Arc<Offer>)>>,
            primary: Option<Arc<dyn Clipboard>>,
        }

        crate::route::route!(DataControl, |this| $route, this.wayland.is_connected() && !this.is_finished());

        impl DataControl {
            pub fn connect(wayland: &Arc<Wayland>) -> Result<Arc<dyn Clipboard>> {
                let manager: Manager = wayland.bind(1..=$primary_since)?;
                let seat = wayland.seat()?;
                let open = |is_primary, primary| -> Arc<dyn Clipboard> {
                    let selection = Selection { is_primary, ..Selection::default() };
                    let device = manager.get_data_device(&seat, &wayland.queue, selection.clone());
                    let (wayland, manager) = (wayland.clone(), manager.clone());
                    Arc::new(Self { wayland, manager, device, selection, ours: Mutex::default(), primary })
                };
                Ok(open(false, (manager.version() == $primary_since).then(|| open(true, None))))
            }

            fn is_finished(&self) -> bool {
                self.selection.is_finished.load(Ordering::Relaxed)
            }

            async fn catch_up(&self) -> Result<()> {
                self.wayland.roundtrip().await?;
                if self.is_finished() {
                    bail!(Unavailable, "the compositor has withdrawn the clipboard; try again");
                }
                Ok(())
            }

            async fn offered(&self) -> Result<Option<Offered>> {
                self.catch_up().await?;
                Ok(self.selection.offered.lock().as_ref().map(|offered| offered.0.clone()))
            }

            fn source(&self, content: Content, offer: Arc<Offer>) -> Source {
                let types: Vec<_> = content.iter().map(|(mime_type, _)| mime_type.clone()).collect();
                let handler = Handler::<Source>::new(move |event| match event {
                    SourceEvent::Send { mime_type, fd } => {
                        if let Some((_, data)) = content.iter().find(|(offered, _)| *offered == mime_type) {
                            super::serve(fd, data.clone(), offer.clone());
                        }
                    }
                    SourceEvent::Cancelled => offer.replaced.store(true, Ordering::Relaxed),
                    _ => {}
                });
                let source = self.manager.create_data_source(&self.wayland.queue, handler);
                types.into_iter().for_each(|mime_type| source.offer(mime_type));
                source
            }
        }

        #[async_trait]
        impl Clipboard for DataControl {
            async fn types(&self) -> Result<Vec<String>> {
                let offered = self.offered().await?;
                let types = offered.as_ref().and_then(|offered| offered.data::<Types>());
                Ok(types.map(|types| types.0.lock().clone()).unwrap_or_default())
            }

            async fn read(&self, mime_type: &str) -> Result<Bytes> {
                let offered = self.offered().await?.ok_or_else(|| error!(NotFound, "the clipboard is empty"))?;
                let (reader, writer) = transfer::pipe()?;
                offered.receive(mime_type.into(), writer.as_fd());
                drop(writer);
                self.wayland.roundtrip().await?;
                transfer::read(reader).await
            }

            async fn offer(&self, content: Content) -> Result<Arc<Offer>> {
                let offer = Arc::<Offer>::default();
                let source = (!content.is_empty()).then(|| self.source(content, offer.clone()));
                if self.selection.is_primary {
                    self.device.set_primary_selection(source.as_ref());
                } else {
                    self.device.set_selection(source.as_ref());
                }
                let ours = source.map(|source| (Owned(source, Source::destroy), offer.clone()));
                if let Some((_, earlier)) = std::mem::replace(&mut *self.ours.lock(), ours) {
                    earlier.replaced.store(true, Ordering::Relaxed);
                }
                self.catch_up().await?;
                Ok(offer)
            }

            fn primary(&self) -> Option<Arc<dyn Clipboard>> {
                self.primary.clone()
            }

            fn is_owned(&self) -> bool {
                self.ours.lock().as_ref().is_some_and(|(_, offer)| !offer.replaced.load(Ordering::Relaxed))
                    || self.primary.as_ref().is_some_and(|primary| primary.is_owned())
            }
        }
    };
}

mod ext {
    use wayland_protocols::ext::data_control::v1::client::{
        ext_data_control_device_v1::{
            EVT_DATA_OFFER_OPCODE, Event as DeviceEvent, ExtDataControlDeviceV1 as Device,
        },
        ext_data_control_manager_v1::ExtDataControlManagerV1 as Manager,
        ext_data_control_offer_v1::{Event as OfferEvent, ExtDataControlOfferV1 as Offered},
        ext_data_control_source_v1::{Event as SourceEvent, ExtDataControlSourceV1 as Source},
    };

    data_control!("ext-data-control", 1);
}

mod wlr {
    use wayland_protocols_wlr::data_control::v1::client::{
        zwlr_data_control_device_v1::{
            EVT_DATA_OFFER_OPCODE, Event as DeviceEvent, ZwlrDataControlDeviceV1 as Device,
        },
        zwlr_data_control_manager_v1::ZwlrDataControlManagerV1 as Manager,
        zwlr_data_control_offer_v1::{Event as OfferEvent, ZwlrDataControlOfferV1 as Offered},
        zwlr_data_control_source_v1::{Event as SourceEvent, ZwlrDataControlSourceV1 as Source},
    };

    data_control!("wlr-data-control", 2);
}
