---
cudnn_state: present
cudnn_source: auto
