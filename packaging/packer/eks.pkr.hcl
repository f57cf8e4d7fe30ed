# Adds nodeward to the newest EKS-optimized Amazon Linux 2023 AMI.
#
#   make package
#   packer init packaging/packer
#   packer build -var region=us-west-2 -var rpm=dist/nodeward-0.1.0-1.x86_64.rpm packaging/packer

packer {
  required_plugins {
    amazon = {
      source  = "github.com/hashicorp/amazon"
      version = "~> 1.3"
    }
  }
}

variable "region" {
  type = string
}

variable "rpm" {
  type        = string
  description = "The package to install. Its architecture is the AMI's."
}

variable "kubernetes" {
  type    = string
  default = "1.34"
}

variable "variant" {
  type        = string
  default     = "standard"
  description = "standard, nvidia or neuron"
}

locals {
  arch = length(regexall("aarch64\\.rpm$", var.rpm)) > 0 ? "arm64" : "x86_64"
}

source "amazon-ebs" "eks" {
  region        = var.region
  instance_type = local.arch == "arm64" ? "m7g.large" : "m6i.large"
  ssh_username  = "ec2-user"
  ami_name      = "nodeward-al2023-${local.arch}-${var.variant}-${var.kubernetes}-${formatdate("YYYYMMDDhhmmss", timestamp())}"
  imds_support  = "v2.0"

  ssh_clear_authorized_keys = true

  source_ami_filter {
    owners      = ["amazon"]
    most_recent = true
    filters = {
      name = "amazon-eks-node-al2023-${local.arch}-${var.variant}-${var.kubernetes}-v*"
    }
  }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }
}

build {
  sources = ["source.amazon-ebs.eks"]

  provisioner "file" {
    source      = var.rpm
    destination = "/tmp/nodeward.rpm"
  }

  provisioner "shell" {
    script          = "${path.root}/provision.sh"
    execute_command = "sudo bash '{{ .Path }}'"
  }
}
