<?xml version="1.0" ?>
<nvidia_smi_log>
  <driver_version>580.95.05</driver_version>
  <attached_gpus>1</attached_gpus>
  <gpu id="00000000:3B:00.0">
    <product_name>NVIDIA GeForce RTX 5090</product_name>
    <mig_mode><current_mig>N/A</current_mig></mig_mode>
    <pci><pci_device_id>2B8510DE</pci_device_id><pci_bus_id>00000000:3B:00.0</pci_bus_id></pci>
    <fb_memory_usage><total>32607 MiB</total></fb_memory_usage>
  </gpu>
</nvidia_smi_log>
