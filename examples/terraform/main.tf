# A private subnet, and a cluster on it. The tenant and a network zone with egress must exist.
terraform {
  required_providers {
    moorage = { source = "moorage.dev/moorage/moorage" }
  }
}

variable "tenant" {
  type = string
}

variable "workers" {
  type    = number
  default = 3
}

resource "moorage_vpc" "shop" {
  namespace = var.tenant
  name      = "shop"
  subnets = [
    { name = "nodes", cidr = "10.20.0.0/24", proxmox = {} },
  ]
  # The gateway is the workers' way to their control plane.
  egress         = { enabled = true }
  wait_for_ready = true
}

resource "moorage_kubernetes" "shop" {
  namespace = var.tenant
  name      = "shop"
  proxmox = {
    network = { vpc = moorage_vpc.shop.name, subnet = "nodes" }
  }
  wait_for_ready = true
}

resource "moorage_kubernetes_nodes" "md0" {
  namespace      = var.tenant
  name           = "${moorage_kubernetes.shop.name}-md0"
  cluster        = moorage_kubernetes.shop.name
  min_replicas   = var.workers
  instance_type  = "u1.medium"
  wait_for_ready = true
}

output "kubeconfig" {
  value     = moorage_kubernetes.shop.kubeconfig
  sensitive = true
}
