// Stands in for NVIDIA's module: it claims the cards and says its version where the real one does.
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

static const struct pci_device_id cards[] = {{PCI_DEVICE(PCI_VENDOR_ID_NVIDIA, PCI_ANY_ID)}, {}};
MODULE_DEVICE_TABLE(pci, cards);

static struct proc_dir_entry *folder;

static int print_version(struct seq_file *file, void *unused)
{
	seq_printf(file, "NVRM version: NVIDIA UNIX x86_64 Kernel Module  %s  Sat Jun 14 16:07:14 UTC 2025\n",
		   DRIVER_VERSION);
	return 0;
}

static int claim(struct pci_dev *card, const struct pci_device_id *id)
{
	return 0;
}

static struct pci_driver driver = {.name = "nvidia", .id_table = cards, .probe = claim};

static int __init start(void)
{
	folder = proc_mkdir("driver/nvidia", NULL);
	proc_create_single("version", 0444, folder, print_version);
	return pci_register_driver(&driver);
}

static void __exit stop(void)
{
	pci_unregister_driver(&driver);
	proc_remove(folder);
}

module_init(start);
module_exit(stop);
MODULE_VERSION(DRIVER_VERSION);
MODULE_LICENSE("NVIDIA");
