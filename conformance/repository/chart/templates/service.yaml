apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: {{ .Values.service.kind }}
  sessionAffinity: Sticky # error: Unsupported value
  ports:
    {{- toYaml .Values.ports | nindent 4 }}
